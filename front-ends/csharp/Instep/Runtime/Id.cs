#nullable enable
using System;

namespace Instep
{
    /// <summary>An entity's identity. It is the same on every peer.</summary>
    public readonly struct Id : IEquatable<Id>
    {
        /// <summary>The id with this number. Numbers start at 1.</summary>
        public Id(ulong number) => Number = number;

        /// <summary>Its number.</summary>
        public ulong Number { get; }

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(Id left, Id right) => left.Equals(right);

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Id left, Id right) => !left.Equals(right);

        /// <inheritdoc/>
        public bool Equals(Id other) => Number == other.Number;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Id other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();

        /// <inheritdoc/>
        public override string ToString() => $"#{Number}";
    }
}
