#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Text;

namespace Instep
{
    /// <summary>
    /// A JSON value, since Unity has no reader of its own for one. Numbers keep their digits, so none passes
    /// through a float. Reading a value as what it is not throws a <see cref="FormatException"/>.
    /// </summary>
    public sealed class Json
    {
        private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        /// <summary>Null, a bool, a string, <see cref="Digits"/>, an array or a dictionary.</summary>
        private readonly object? content;

        private Json(object? content) => this.content = content;

        /// <summary>JSON's <c>null</c>.</summary>
        public static Json Null { get; } = new(null);

        /// <summary>Whether it is <c>null</c>.</summary>
        public bool IsNull => content is null;

        /// <summary>The items of a list.</summary>
        public IReadOnlyList<Json> Items => content as Json[] ?? throw IsNot("a list");

        /// <summary>The keys and values of an object.</summary>
        public IReadOnlyDictionary<string, Json> Entries => content as Dictionary<string, Json> ?? throw IsNot("an object");

        /// <summary>The name of an enum's variant: the text itself, or an object's only key.</summary>
        public string Variant => content as string ?? (Entries.Count == 1 ? Entries.Keys.First() : throw IsNot("a variant"));

        /// <summary>The value under a key of an object.</summary>
        /// <exception cref="KeyNotFoundException">It has no such key.</exception>
        public Json this[string key] => Entries.TryGetValue(key, out var value) ? value : throw new KeyNotFoundException($"there is no `{key}` in {Excerpt}");

        /// <summary>An item of a list.</summary>
        public Json this[int index] => Items[index];

        private string Excerpt => ToString() is { Length: > 100 } text ? text[..100] + "…" : ToString();

        /// <summary>Reads a text.</summary>
        /// <exception cref="FormatException">It is not JSON.</exception>
        public static Json Parse(string text) => JsonParser.Parse(text);

        /// <summary>An object. A field that is C#'s null is left out.</summary>
        public static Json Fields(params (string Key, Json? Value)[] fields) =>
            new(fields.Where(field => field.Value != null).ToDictionary(field => field.Key, field => field.Value!));

        /// <summary>A list.</summary>
        public static Json List<T>(IEnumerable<T> items, Func<T, Json> write) => new(items.Select(write).ToArray());

        /// <summary>An object, whose keys are numbers or texts.</summary>
        public static Json Map<TKey, TValue>(IReadOnlyDictionary<TKey, TValue> map, Func<TKey, Json> writeKey, Func<TValue, Json> write) =>
            new(map.ToDictionary(entry => writeKey(entry.Key).AsString(), entry => write(entry.Value)));

#pragma warning disable CS1591 // Each is what its name and its type say.
        public static Json Of(bool truth) => new(truth);
        public static Json Of(string text) => new(text ?? throw new ArgumentNullException(nameof(text)));
        public static Json Of(long number) => OfDigits(number.ToString(Invariant));
        public static Json Of(ulong number) => OfDigits(number.ToString(Invariant));
        public static Json Of(BigInteger number) => OfDigits(number.ToString(Invariant));
        public static Json Of(Fx number) => OfDigits(number.ToString());
        public static Json Of(Id id) => Of(id.Number);
        public static Json Of(Angle angle) => Of(angle.Steps);
        public static Json Of(Vec2 point) => Fields(("x", Of(point.X)), ("y", Of(point.Y)));
        public static Json Of(Vec3 point) => Fields(("x", Of(point.X)), ("y", Of(point.Y)), ("z", Of(point.Z)));

        // A number is read from a text too, as a map's key or a very large one is written.
        public bool AsBool() => content as bool? ?? throw IsNot("true or false");
        public string AsString() => content as string ?? (content as Digits)?.Text ?? throw IsNot("a text or a number");
        public sbyte AsSByte() => sbyte.Parse(AsString(), Invariant);
        public byte AsByte() => byte.Parse(AsString(), Invariant);
        public short AsShort() => short.Parse(AsString(), Invariant);
        public ushort AsUShort() => ushort.Parse(AsString(), Invariant);
        public int AsInt() => int.Parse(AsString(), Invariant);
        public uint AsUInt() => uint.Parse(AsString(), Invariant);
        public long AsLong() => long.Parse(AsString(), Invariant);
        public ulong AsULong() => ulong.Parse(AsString(), Invariant);
        public BigInteger AsBigInteger() => BigInteger.Parse(AsString(), Invariant);
        public double AsDouble() => double.Parse(AsString(), Invariant);
        public Fx AsFx() => Fx.FromDecimal(decimal.Parse(AsString(), NumberStyles.Float, Invariant));
        public Id AsId() => new(ulong.Parse(AsString().TrimStart('#'), Invariant));
        public Angle AsAngle() => new(AsUInt());
        public Vec2 AsVec2() => new(this["x"].AsFx(), this["y"].AsFx());
        public Vec3 AsVec3() => new(this["x"].AsFx(), this["y"].AsFx(), this["z"].AsFx());
        public T AsEnum<T>() where T : struct => Enum.TryParse(AsString(), out T value) ? value : throw IsNot(typeof(T).Name);
        public IReadOnlyList<T> AsList<T>(Func<Json, T> read) => Items.Select(read).ToArray();
        public IReadOnlyList<T> AsSet<T>(Func<Json, T> read) => Entries.Keys.Select(key => read(Of(key))).ToArray();
        public IReadOnlyDictionary<TKey, TValue> AsMap<TKey, TValue>(Func<Json, TKey> readKey, Func<Json, TValue> read)
            where TKey : notnull => Entries.ToDictionary(entry => readKey(Of(entry.Key)), entry => read(entry.Value));
#pragma warning restore CS1591

        /// <summary>Its text, on one line.</summary>
        public override string ToString() => content switch
        {
            bool truth => truth ? "true" : "false",
            string text => Quote(text),
            Digits digits => digits.Text,
            Json[] items => $"[{string.Join<Json>(",", items)}]",
            Dictionary<string, Json> entries => "{" + string.Join(",", entries.Select(it => $"{Quote(it.Key)}:{it.Value}")) + "}",
            _ => "null",
        };

        internal static Json OfDigits(string text) => new(new Digits(text));

        private static string Quote(string text)
        {
            var quoted = new StringBuilder("\"");
            foreach (var c in text)
            {
                _ = c is < ' ' or '"' or '\\' ? quoted.AppendFormat(Invariant, "\\u{0:x4}", (int)c) : quoted.Append(c);
            }
            return quoted.Append('"').ToString();
        }

        private FormatException IsNot(string wanted) => new($"{Excerpt} is not {wanted}");

        private sealed class Digits
        {
            public Digits(string text) => Text = text;

            public string Text { get; }
        }
    }
}
