#nullable enable
using System;
using System.Globalization;
using System.Numerics;

namespace Instep
{
    /// <summary>A game's fixed-point number, with 32 bits on each side of the point. It has no arithmetic: that is the rules' job.</summary>
    public readonly struct Fx : IEquatable<Fx>
    {
        private const long One = 1L << 32;

        /// <summary>The number that is so many times 2^-32.</summary>
        public Fx(long bits) => Bits = bits;

        /// <summary>The number, times 2^32.</summary>
        public long Bits { get; }

        /// <summary>The nearest, to put a click in a command. A number that is too large saturates, and NaN gives 0.</summary>
        public static Fx FromFloat(float number)
        {
            var bits = double.IsNaN(number) ? 0 : Math.Round((double)number * One, MidpointRounding.AwayFromZero);
            return new Fx(Math.Abs(bits) >= long.MaxValue ? Math.Sign(bits) * long.MaxValue : (long)bits);
        }

        /// <summary>The nearest, as Rust's <c>fx!</c> has it.</summary>
        /// <exception cref="OverflowException">It is too large.</exception>
        public static Fx FromDecimal(decimal number) => new((long)Math.Round(number * One));

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(Fx left, Fx right) => left.Equals(right);

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Fx left, Fx right) => !left.Equals(right);

        /// <summary>The nearest float, to draw with.</summary>
        public float ToFloat() => (float)((double)Bits / One);

        /// <inheritdoc/>
        public bool Equals(Fx other) => Bits == other.Bits;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Fx other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => Bits.GetHashCode();

        /// <summary>The shortest decimal that reads as this number, in any culture.</summary>
        public override string ToString()
        {
            var (exact, digits) = ((decimal)Bits / One, 0);
            while (Math.Round(Math.Round(exact, digits) * One) != Bits)
            {
                digits++;
            }
            return Math.Round(exact, digits).ToString(CultureInfo.InvariantCulture);
        }
    }

    /// <summary>A game's point or direction on the map, in metres.</summary>
    public readonly struct Vec2
    {
        /// <summary>The vector with these parts.</summary>
        public Vec2(Fx x, Fx y) => (X, Y) = (x, y);

        /// <summary>Across the map.</summary>
        public Fx X { get; }

        /// <summary>Down the map.</summary>
        public Fx Y { get; }

        /// <summary>As <see cref="Fx.FromFloat"/>.</summary>
        public static Vec2 FromFloats(float x, float y) => new(Fx.FromFloat(x), Fx.FromFloat(y));

        /// <summary>The nearest floats, to draw with.</summary>
        public Vector2 ToFloats() => new(X.ToFloat(), Y.ToFloat());

        /// <inheritdoc/>
        public override string ToString() => $"({X}, {Y})";
    }

    /// <summary>The same, with a height.</summary>
    public readonly struct Vec3
    {
        /// <summary>The vector with these parts.</summary>
        public Vec3(Fx x, Fx y, Fx z) => (X, Y, Z) = (x, y, z);

        /// <summary>Across the map.</summary>
        public Fx X { get; }

        /// <summary>Down the map.</summary>
        public Fx Y { get; }

        /// <summary>Up from the ground.</summary>
        public Fx Z { get; }

        /// <summary>As <see cref="Fx.FromFloat"/>.</summary>
        public static Vec3 FromFloats(float x, float y, float z) => new(Fx.FromFloat(x), Fx.FromFloat(y), Fx.FromFloat(z));

        /// <summary>The nearest floats, to draw with.</summary>
        public Vector3 ToFloats() => new(X.ToFloat(), Y.ToFloat(), Z.ToFloat());

        /// <inheritdoc/>
        public override string ToString() => $"({X}, {Y}, {Z})";
    }

    /// <summary>A game's angle, from +x toward +y.</summary>
    public readonly struct Angle
    {
        private const double Turn = 2 * Math.PI;
        private const long StepsInATurn = 1L << 32;

        /// <summary>The angle of so many steps.</summary>
        public Angle(uint steps) => Steps = steps;

        /// <summary>A whole turn has 2^32 steps.</summary>
        public uint Steps { get; }

        /// <summary>The nearest, to put in a command. NaN and infinity give 0.</summary>
        public static Angle FromRadians(float radians)
        {
            var steps = Math.Round(radians / Turn % 1 * StepsInATurn, MidpointRounding.AwayFromZero);
            return new Angle(double.IsNaN(steps) ? 0 : unchecked((uint)(long)steps));
        }

        /// <summary>From 0 to 2π, to draw with.</summary>
        public float ToRadians() => (float)(Steps * Turn / StepsInATurn);

        /// <inheritdoc/>
        public override string ToString() => FormattableString.Invariant($"{Steps * 360.0 / StepsInATurn:0.###}°");
    }
}
