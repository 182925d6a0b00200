#nullable enable
using System;
using System.Text;

namespace Instep
{
    /// <summary>Text to and from the library, and its codes as exceptions.</summary>
    internal static unsafe class Calls
    {
        /// <summary>A verdict fits, so that no replay is played twice.</summary>
        private const int UsualBytes = 1 << 16;
        private static readonly UTF8Encoding Strict = new(false, true);

        [ThreadStatic]
        private static byte[]? usual;

        /// <summary>It takes its arguments as a value, so that a lambda captures nothing and is no garbage.</summary>
        public delegate ErrorCode Question<T>(T arguments, ref Native.Buffer buffer);

        public static void Check(ErrorCode code)
        {
            if (code != ErrorCode.Ok)
            {
                var text = Ask(0, (int _, ref Native.Buffer buffer) => Native.instep_last_error(ref buffer));
                throw new InstepException(code, text);
            }
        }

        public static void CheckVersion() => Check(Native.instep_check_version(Native.Version));

        public static byte[] Utf8(string text)
        {
            if ((text ?? throw new ArgumentNullException(nameof(text))).Contains('\0'))
            {
                throw new ArgumentException("the text has a zero character", nameof(text));
            }
            return Strict.GetBytes(text + '\0');
        }

        public static byte[] Query(Id? id, string? with) =>
            Utf8(Json.Fields(("id", id is null ? null : Json.Of(id.Value)), ("with", with is null ? null : Json.Of(with))).ToString());

        public static string Ask<T>(T arguments, Question<T> question)
        {
            for (var bytes = usual ??= new byte[UsualBytes]; ;)
            {
                fixed (byte* data = bytes)
                {
                    var buffer = new Native.Buffer { Data = data, Capacity = (nuint)bytes.Length };
                    var code = question(arguments, ref buffer);
                    var length = checked((int)buffer.Length);
                    if (code != ErrorCode.ShortBuffer)
                    {
                        Check(code);
                        return length == 0 ? "" : Strict.GetString(data, length);
                    }
                    // The next answer may be of a later tick, and longer.
                    bytes = new byte[checked(length + (length / 4))];
                }
            }
        }

        public static Json AskJson<T>(T arguments, Question<T> question) => Json.Parse(Ask(arguments, question));

        public static MatchEvent? AskEvent<T>(T arguments, Question<T> question)
        {
            var text = Ask(arguments, question);
            return text.Length == 0 ? null : new MatchEvent(Json.Parse(text));
        }
    }
}
