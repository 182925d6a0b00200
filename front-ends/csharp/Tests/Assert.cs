using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Instep.Tests
{
    /// <summary>The tests need no package, so that they build with no network.</summary>
    internal static class Assert
    {
        public static void Equal<T>(T wanted, T found, [CallerLineNumber] int line = 0) =>
            True(EqualityComparer<T>.Default.Equals(wanted, found), $"wanted {wanted}, and found {found}", line);

        public static void True(bool truth, string otherwise = "it does not hold", [CallerLineNumber] int line = 0)
        {
            if (!truth)
            {
                throw new InvalidOperationException($"line {line}: {otherwise}");
            }
        }

        public static T Throws<T>(Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T error)
            {
                return error;
            }
            throw new InvalidOperationException($"there was no {typeof(T).Name}");
        }

        public static void Fails(ErrorCode code, string words, Action action)
        {
            var error = Throws<InstepException>(action);
            True(error.Code == code && error.Message.Contains(words), $"{error.Code}: {error.Message}");
        }

        public static void Soon(Func<bool> condition, [CallerLineNumber] int line = 0)
        {
            for (var clock = Stopwatch.StartNew(); !condition(); Thread.Sleep(5))
            {
                True(clock.Elapsed.TotalSeconds < 60, "it never came to hold", line);
            }
        }
    }
}
