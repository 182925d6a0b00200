#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Instep
{
    /// <summary>Reads a text as a <see cref="Json"/>.</summary>
    internal sealed class JsonParser
    {
        private const int MaxDepth = 128;
        private readonly string text;
        private int at;

        private JsonParser(string text) => this.text = text;

        /// <summary>A zero at the end.</summary>
        private char Next => at < text.Length ? text[at] : '\0';

        public static Json Parse(string text)
        {
            var parser = new JsonParser((text ?? throw new ArgumentNullException(nameof(text))).TrimStart('\ufeff'));
            var value = parser.Value(0);
            parser.SkipSpace();
            return parser.at == parser.text.Length ? value : throw parser.Expected("the end");
        }

        private FormatException Expected(string wanted) => new($"this is not JSON: expected {wanted} at character {at}");

        private void SkipSpace()
        {
            while (Next is ' ' or '\t' or '\r' or '\n')
            {
                at++;
            }
        }

        private bool Take(string token)
        {
            SkipSpace();
            var isNext = string.CompareOrdinal(text, at, token, 0, token.Length) == 0;
            at += isNext ? token.Length : 0;
            return isNext;
        }

        private Json Value(int depth) =>
            depth > MaxDepth ? throw Expected("less nesting")
            : Take("{") ? Json.Fields(Items("}", () => Entry(depth + 1)).ToArray())
            : Take("[") ? Json.List(Items("]", () => Value(depth + 1)), item => item)
            : Take("\"") ? Json.Of(Text())
            : Take("true") ? Json.Of(true)
            : Take("false") ? Json.Of(false)
            : Take("null") ? Json.Null
            : Number();

        private List<T> Items<T>(string close, Func<T> item)
        {
            var items = new List<T>();
            while (!Take(close))
            {
                items.Add(items.Count == 0 || Take(",") ? item() : throw Expected($"`,` or `{close}`"));
            }
            return items;
        }

        private (string, Json?) Entry(int depth)
        {
            var key = Take("\"") ? Text() : throw Expected("a key in quotes");
            return (key, Take(":") ? Value(depth) : throw Expected("`:`"));
        }

        /// <summary>Whoever reads the number checks it.</summary>
        private Json Number()
        {
            var start = at;
            while (Next is (>= '0' and <= '9') or '-' || (at > start && Next is '+' or '.' or 'e' or 'E'))
            {
                at++;
            }
            return at > start ? Json.OfDigits(text[start..at]) : throw Expected("a value");
        }

        /// <summary>Reads from after the opening quote.</summary>
        private string Text()
        {
            var words = new StringBuilder();
            for (; Next != '"'; at++)
            {
                words.Append(Next == '\\' ? Escape() : Next >= ' ' ? Next : throw Expected("a closing quote"));
            }
            at++;
            return words.ToString();
        }

        /// <summary>Reads from the backslash to the escape's last character.</summary>
        private char Escape()
        {
            at++;
            if (Next == 'u' && at + 4 < text.Length
                && ushort.TryParse(text.AsSpan(at + 1, 4), NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture, out var unit))
            {
                at += 4;
                return (char)unit;
            }
            var place = "\"\\/bfnrt".IndexOf(Next);
            return place >= 0 ? "\"\\/\b\f\n\r\t"[place] : throw Expected("an escape");
        }
    }
}
