#nullable enable
using System;
using Microsoft.Win32.SafeHandles;

namespace Instep
{
    internal abstract class LibraryHandle : SafeHandleZeroOrMinusOneIsInvalid
    {
        protected LibraryHandle(IntPtr number, bool hasFinalizer) : base(hasFinalizer) => SetHandle(number);

        /// <summary>
        /// A SafeHandle leaves the freeing to a thread that is in a call, and would return before a replay is whole.
        /// The library waits for that call instead.
        /// </summary>
        protected override void Dispose(bool disposing)
        {
            if (disposing && !IsClosed)
            {
                SetHandleAsInvalid();
                ReleaseHandle();
            }
            base.Dispose(disposing);
        }
    }

    internal sealed class MatchHandle : LibraryHandle
    {
        public MatchHandle(IntPtr match) : base(match, hasFinalizer: true)
        {
        }

        protected override bool ReleaseHandle() => Native.instep_match_free(handle) == ErrorCode.Ok;
    }

    internal sealed class ServerHandle : LibraryHandle
    {
        public ServerHandle(IntPtr server) : base(server, hasFinalizer: true)
        {
        }

        protected override bool ReleaseHandle() => Native.instep_server_free(handle) == ErrorCode.Ok;
    }

    /// <summary>A span does not keep its frame alive, so a finalizer could free arrays that are being read.</summary>
    internal sealed class FrameHandle : LibraryHandle
    {
        public FrameHandle(IntPtr frame) : base(frame, hasFinalizer: false)
        {
        }

        protected override bool ReleaseHandle() => Native.instep_frame_free(handle) == ErrorCode.Ok;
    }
}
