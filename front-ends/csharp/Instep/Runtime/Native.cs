#nullable enable
using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Instep
{
    /// <summary>instep.h, as C# declares it.</summary>
    internal static unsafe class Native
    {
        public const uint Version = 1;
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "instep_game";
#endif
        private const CallingConvention C = CallingConvention.Cdecl;

#pragma warning disable CS0649 // The library writes these fields.
        public struct Buffer
        {
            public byte* Data;
            public nuint Capacity, Length;
        }

        /// <summary>A count and an array, as they follow each other in the header's structs.</summary>
        public struct Counted
        {
            public nuint Count;
            public void* Items;

            public readonly ReadOnlySpan<T> As<T>() => new(Items, (int)Count);
        }

        public struct Layer
        {
            public int Width, Height;
            public Tone* Cells;
            public Counted Changed;
            public byte IsWhole;
        }

        public struct Units
        {
            public nuint Count;
            public Id* Ids;
            public int* Numbers;
            public Box* Bounds;
            public byte* Levels, Highest;
            public Counted Changed;
            public byte IsWhole;
        }

        public struct FrameView
        {
            public uint Tick;
            public float Fraction;
            public nuint Count;
            public Id* Ids;
            public ushort* Looks;
            public byte* Teams;
            public Vector2* Places;
            public float* Facings;
            public Vector2* Sizes;
            public Vector4* Values;
            public Counted Vanished, Renamed, Appeared, Jumped;
            public Layer Terrain, Fog;
            public Units Units;
        }
#pragma warning restore CS0649

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_check_version(uint version);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_last_error(ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_about(ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_verify(byte* replay, nuint length, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_verify_file(byte[] path, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_frame_new(out IntPtr made);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_frame_free(IntPtr frame);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_frame_set_area(FrameHandle frame, in Area area);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_frame_clear_area(FrameHandle frame);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_frame_look_names(FrameHandle frame, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_frame_at(FrameHandle frame, float x, float y, float slack, out int row);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_frame_within(FrameHandle frame, in Area area, int* rows, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_frame_minimap(FrameHandle frame, in Area area, uint width, uint height, byte* teams, nuint capacity);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_start(byte[] options, out IntPtr started);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_free(IntPtr match);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_take_frame(MatchHandle match, FrameHandle frame, out FrameView view);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_submit(MatchHandle match, byte[] command);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_poll_event(MatchHandle match, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_status(MatchHandle match, out Status status);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_seat(MatchHandle match, out int seat);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_report(MatchHandle match, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_tickets(MatchHandle match, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_state(MatchHandle match, byte[] query, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_step(MatchHandle match, out byte hasTicked);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_set_sight(MatchHandle match, int team);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_set_paused(MatchHandle match, [MarshalAs(UnmanagedType.U1)] bool isPaused);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_set_speed(MatchHandle match, double speed);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_seek(MatchHandle match, uint tick);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_match_drill(MatchHandle match);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_start(byte[] options, out IntPtr started);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_free(IntPtr server);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_tickets(ServerHandle server, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_submit(ServerHandle server, byte[] command);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_poll_event(ServerHandle server, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_status(ServerHandle server, out Status status);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_report(ServerHandle server, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_state(ServerHandle server, byte[] query, ref Buffer buffer);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_begin(ServerHandle server);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_end(ServerHandle server);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_kick(ServerHandle server, byte seat, byte[] why);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_set_paused(ServerHandle server, [MarshalAs(UnmanagedType.U1)] bool isPaused);

        [DllImport(Library, CallingConvention = C)]
        public static extern ErrorCode instep_server_set_speed(ServerHandle server, double speed);
    }
}
