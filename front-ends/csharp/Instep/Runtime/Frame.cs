#nullable enable
using System;
using System.Collections.Generic;
using System.Numerics;
using static Instep.Calls;
using static Instep.Native;
using Buffer = Instep.Native.Buffer;

namespace Instep
{
    /// <summary>
    /// A match at the moment of drawing, with a row for each thing. Keep one for each camera, give it to
    /// <see cref="Match.TakeFrame"/>, and use it from one thread at a time.
    /// </summary>
    /// <remarks>
    /// The spans are the library's own memory. They last until this frame is taken again or disposed.
    /// The collector never frees that memory, so dispose every frame.
    /// Rows come in no order. To keep an object for each id, apply <see cref="Vanished"/>, <see cref="Renamed"/> and
    /// <see cref="Appeared"/>, in that order. They cover all that has happened since this frame was last taken.
    /// </remarks>
    public sealed unsafe class Frame : IDisposable
    {
        /// <summary>The team of a thing that has none.</summary>
        public const byte NoTeam = 255;

        internal FrameView view;

        /// <summary>An empty frame.</summary>
        public Frame()
        {
            CheckVersion();
            Check(instep_frame_new(out var made));
            Handle = new FrameHandle(made);
        }

        /// <summary>The newest tick that it shows.</summary>
        public uint Tick => View.Tick;

        /// <summary>How far things have come from the tick before, from 0 to 1.</summary>
        public float Fraction => View.Fraction;

        /// <summary>The number of things.</summary>
        public int Count => (int)View.Count;

        /// <summary>Each thing's entity.</summary>
        public ReadOnlySpan<Id> Ids => new(view.Ids, Count);

        /// <summary>The game's own number for each thing's sprite or model.</summary>
        public ReadOnlySpan<ushort> Looks => new(view.Looks, Count);

        /// <summary>Each thing's team, or <see cref="NoTeam"/>.</summary>
        public ReadOnlySpan<byte> Teams => new(view.Teams, Count);

        /// <summary>Each thing's centre on the map, in metres.</summary>
        public ReadOnlySpan<Vector2> Places => new(view.Places, Count);

        /// <summary>The way that each thing faces, in radians from +x toward +y.</summary>
        public ReadOnlySpan<float> Facings => new(view.Facings, Count);

        /// <summary>Each thing's whole width and height.</summary>
        public ReadOnlySpan<Vector2> Sizes => new(view.Sizes, Count);

        /// <summary>The game's own numbers for each thing, such as its health.</summary>
        public ReadOnlySpan<Vector4> Values => new(view.Values, Count);

        /// <summary>The things that have gone.</summary>
        public ReadOnlySpan<Id> Vanished => View.Vanished.As<Id>();

        /// <summary>The things that a rollback has given other ids. Apply all at once, since two may have swapped.</summary>
        public ReadOnlySpan<Rename> Renamed => View.Renamed.As<Rename>();

        /// <summary>The rows of the things that are new.</summary>
        public ReadOnlySpan<int> Appeared => View.Appeared.As<int>();

        /// <summary>The rows of the things that did not glide to their places.</summary>
        public ReadOnlySpan<int> Jumped => View.Jumped.As<int>();

        /// <summary>The map's cells.</summary>
        public Layer Terrain => new(View.Terrain);

        /// <summary>What the team sees. It has no cells if all is seen.</summary>
        public Layer Fog => new(View.Fog);

        /// <summary>The units of breakables.</summary>
        public Units Units => new(View.Units);

        internal FrameHandle Handle { get; }

        private ref readonly FrameView View
        {
            get
            {
                if (Handle.IsClosed)
                {
                    throw new ObjectDisposedException(nameof(Frame));
                }
                return ref view;
            }
        }

        /// <summary>From the next time it is taken, limits it to the things that touch a rectangle. Null takes the limit away.</summary>
        public void SetArea(Area? area) => Check(area is Area it ? instep_frame_set_area(Handle, it) : instep_frame_clear_area(Handle));

        /// <summary>The name of each look, if the game gives names.</summary>
        public IReadOnlyList<string> LookNames() =>
            AskJson(Handle, (FrameHandle it, ref Buffer buffer) => instep_frame_look_names(it, ref buffer)).AsList(name => name.AsString());

        /// <summary>The row of the nearest thing that is drawn within so many metres of a point.</summary>
        public int? At(float x, float y, float slack = 0)
        {
            Check(instep_frame_at(Handle, x, y, slack, out var row));
            return row < 0 ? null : row;
        }

        /// <summary>The rows of the things that are drawn in a rectangle. Room for <see cref="Count"/> rows is always enough.</summary>
        public Span<int> Within(Area area, Span<int> room)
        {
            fixed (int* rows = room)
            {
                Check(instep_frame_within(Handle, area, rows, (nuint)room.Length, out var count));
                return room[..(int)count];
            }
        }

        /// <summary>Fills a picture of a rectangle with the team of a thing in each pixel, or <see cref="NoTeam"/>.</summary>
        public void Minimap(Area area, int width, int height, Span<byte> teams)
        {
            fixed (byte* pixels = teams)
            {
                Check(instep_frame_minimap(Handle, area, checked((uint)width), checked((uint)height), pixels, (nuint)teams.Length));
            }
        }

        /// <summary>Frees its arrays.</summary>
        public void Dispose() => Handle.Dispose();
    }
}
