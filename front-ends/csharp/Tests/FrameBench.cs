using System;
using System.Diagnostics;
using System.Globalization;

namespace Instep.Tests
{
    /// <summary>C#'s side of crates/instep-c/benches/bindings.rs, which says what is read and printed.</summary>
    internal static class FrameBench
    {
        public static void Run()
        {
            using var match = new Match(Json.Parse(Console.ReadLine()!));
            using var frame = new Frame();
            while (Console.ReadLine() is string line)
            {
                var frames = int.Parse(line, CultureInfo.InvariantCulture);
                match.Step();
                var (bytes, began, things) = (GC.GetAllocatedBytesForCurrentThread(), Stopwatch.GetTimestamp(), 0);
                for (var taken = 0; taken < frames; taken++)
                {
                    match.TakeFrame(frame);
                    things += frame.Places.Length;
                }
                var nanoseconds = (Stopwatch.GetTimestamp() - began) * 1_000_000_000 / Stopwatch.Frequency;
                bytes = GC.GetAllocatedBytesForCurrentThread() - bytes;
                Assert.True(things > 0);
                Console.WriteLine($"{nanoseconds} {bytes}");
            }
        }
    }
}
