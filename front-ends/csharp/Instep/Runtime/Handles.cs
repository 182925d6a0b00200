#nullable enable
using System;
using Microsoft.Win32.SafeHandles;

namespace Instep
{
    internal sealed class MatchHandle : SafeHandleZeroOrMinusOneIsInvalid
    {
        public MatchHandle(IntPtr match) : base(true) => SetHandle(match);

        protected override bool ReleaseHandle() => Native.instep_match_free(handle) == ErrorCode.Ok;
    }

    internal sealed class ServerHandle : SafeHandleZeroOrMinusOneIsInvalid
    {
        public ServerHandle(IntPtr server) : base(true) => SetHandle(server);

        protected override bool ReleaseHandle() => Native.instep_server_free(handle) == ErrorCode.Ok;
    }

    internal sealed class FrameHandle : SafeHandleZeroOrMinusOneIsInvalid
    {
        public FrameHandle(IntPtr frame) : base(true) => SetHandle(frame);

        protected override bool ReleaseHandle() => Native.instep_frame_free(handle) == ErrorCode.Ok;
    }
}
