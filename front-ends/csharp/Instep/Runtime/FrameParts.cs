#nullable enable
using System;
using System.Numerics;

namespace Instep
{
    /// <summary>What is in a cell of the terrain or the fog.</summary>
    public enum Tone : byte
    {
        /// <summary>Open ground. In the fog, a cell that is seen.</summary>
        Ground,
        /// <summary>Nothing crosses it.</summary>
        Obstacle,
        /// <summary>It stops walking, but not sight.</summary>
        Water,
        /// <summary>It is quicker to cross than open ground.</summary>
        Road,
        /// <summary>It is slower to cross than open ground.</summary>
        Mud,
        /// <summary>It has been seen, and is not seen now.</summary>
        Fog,
        /// <summary>It has never been seen.</summary>
        Unexplored,
    }

    /// <summary>A rectangle on the map, in metres.</summary>
    public readonly struct Area
    {
        /// <summary>The rectangle with these opposite corners, such as the two ends of a drag.</summary>
        public Area(float x0, float y0, float x1, float y1) => (From, To) = (new Vector2(x0, y0), new Vector2(x1, y1));

        /// <summary>One corner.</summary>
        public Vector2 From { get; }

        /// <summary>The opposite corner.</summary>
        public Vector2 To { get; }
    }

    /// <summary>The space that a breakable's unit takes.</summary>
    public readonly struct Box
    {
        /// <summary>The least x, y and z.</summary>
        public Vector3 Min { get; }

        /// <summary>The greatest.</summary>
        public Vector3 Max { get; }
    }

    /// <summary>A predicted entity that a rollback has given another id.</summary>
    public readonly struct Rename
    {
        /// <summary>Its id in the last frame.</summary>
        public Id Old { get; }

        /// <summary>Its id in this one.</summary>
        public Id New { get; }
    }

    /// <summary>A frame's terrain or fog: square cells of side 1, from the origin, row by row.</summary>
    public readonly unsafe ref struct Layer
    {
        private readonly Native.Layer layer;

        internal Layer(in Native.Layer layer) => this.layer = layer;

        /// <summary>The cells in a row.</summary>
        public int Width => layer.Width;

        /// <summary>The number of rows.</summary>
        public int Height => layer.Height;

        /// <summary>Every cell.</summary>
        public ReadOnlySpan<Tone> Cells => new(layer.Cells, Width * Height);

        /// <summary>Whether to draw all of it again.</summary>
        public bool IsWhole => layer.IsWhole != 0;

        /// <summary>Unless it is whole, the cells that have changed since the frame was last taken.</summary>
        public ReadOnlySpan<int> Changed => layer.Changed.As<int>();
    }

    /// <summary>The units of a frame's breakables, such as a wall's stones, with a row for each.</summary>
    public readonly unsafe ref struct Units
    {
        private readonly Native.Units units;

        internal Units(in Native.Units units) => this.units = units;

        /// <summary>The number of rows.</summary>
        public int Count => (int)units.Count;

        /// <summary>The breakable that each belongs to.</summary>
        public ReadOnlySpan<Id> Ids => new(units.Ids, Count);

        /// <summary>Each one's number in its breakable.</summary>
        public ReadOnlySpan<int> Numbers => new(units.Numbers, Count);

        /// <summary>The space that each takes.</summary>
        public ReadOnlySpan<Box> Bounds => new(units.Bounds, Count);

        /// <summary>Each one's level of damage, from 0.</summary>
        public ReadOnlySpan<byte> Levels => new(units.Levels, Count);

        /// <summary>The level at which each is gone.</summary>
        public ReadOnlySpan<byte> Highest => new(units.Highest, Count);

        /// <summary>Whether to draw all of them again.</summary>
        public bool IsWhole => units.IsWhole != 0;

        /// <summary>Unless they are whole, the rows whose levels have changed since the frame was last taken.</summary>
        public ReadOnlySpan<int> Changed => units.Changed.As<int>();
    }
}
