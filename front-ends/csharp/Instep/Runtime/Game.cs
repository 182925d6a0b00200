#nullable enable
using System;
using static Instep.Calls;
using static Instep.Native;
using Buffer = Instep.Native.Buffer;

namespace Instep
{
    /// <summary>The game that is in the library <c>instep_game</c>.</summary>
    public static unsafe class Game
    {
        /// <summary>The name of its program.</summary>
        public static string Name => About()["name"].AsString();

        /// <summary>The version of its program.</summary>
        public static string Version => About()["version"].AsString();

        /// <summary>
        /// Plays a replay again, and gives what <c>verify --json</c> prints. The bytes may be hostile. Whatever is wrong with
        /// them is in the <c>verdict</c>, and throws nothing: accept only <c>verified</c>.
        /// A cheat can record a match under a Setup of its own, so compare the fingerprint <c>rules</c> too.
        /// </summary>
        public static Json Verify(ReadOnlySpan<byte> replay)
        {
            CheckVersion();
            fixed (byte* bytes = replay)
            {
                var (start, length) = ((IntPtr)bytes, (nuint)replay.Length);
                return AskJson(start, (IntPtr it, ref Buffer buffer) => instep_verify((byte*)it, length, ref buffer));
            }
        }

        /// <summary>The same for a file, which is read as it is played.</summary>
        public static Json VerifyFile(string path)
        {
            CheckVersion();
            return AskJson(Utf8(path), (byte[] it, ref Buffer buffer) => instep_verify_file(it, ref buffer));
        }

        private static Json About()
        {
            CheckVersion();
            return AskJson(0, (int _, ref Buffer buffer) => instep_about(ref buffer));
        }
    }
}
