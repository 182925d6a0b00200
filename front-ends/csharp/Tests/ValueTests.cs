using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using Zoo;

namespace Instep.Tests
{
    internal static class ValueTests
    {
        public static void FloatsBecomeTheNearestFx()
        {
            // The float 0.1 is 13421773 / 2^27.
            Assert.Equal(13421773L << 5, Fx.FromFloat(0.1f).Bits);
            Assert.Equal(0, Fx.FromFloat(float.NaN).Bits);
            Assert.Equal(long.MaxValue, Fx.FromFloat(3e9f).Bits);
            Assert.Equal(-long.MaxValue, Fx.FromFloat(float.NegativeInfinity).Bits);
            Assert.Equal("-30.1", Fx.FromDecimal(-30.1m).ToString());
            Assert.Equal(3u, (Angle.FromRadians(-MathF.PI / 2).Steps + 100) >> 30);
            Assert.Equal(0u, Angle.FromRadians(float.PositiveInfinity).Steps);
        }

        public static void JsonIsReadAndWritten()
        {
            var json = Json.Parse("\ufeff{\r\n \"a\": [1.5e3, true, null, {}], \"b\": \"\\ud83d\\ude00\\n\\\"\" } ");
            Assert.Equal("{\"a\":[1.5e3,true,null,{}],\"b\":\"😀\\u000a\\u0022\"}", json.ToString());
            Assert.Equal(Fx.FromDecimal(1500), json["a"][0].AsFx());
            Assert.Throws<FormatException>(() => json["a"].AsInt());
            Assert.Throws<KeyNotFoundException>(() => _ = json["c"]);
            foreach (var text in new[] { "", "{", "[1,]", "[1 2]", "{1:2}", "\"a", "\"\\u12", "\"\\", "1 1", "nul", new string('[', 100_000) })
            {
                Assert.Throws<FormatException>(() => Json.Parse(text));
            }
        }

        private static EveryKindEvent Echo(Match match, Fx fine, Fx large, BigInteger huge, Maybe? maybe)
        {
            const string Text = "\"é\\ 😀\n\0\u200b";
            var sent = new Order.Echo(
                fine,
                large,
                new Numbers(sbyte.MinValue, ushort.MaxValue, long.MinValue, ulong.MaxValue),
                huge,
                new Angle(uint.MaxValue),
                Vec3.FromFloats(1, -2, 0.1f),
                Text,
                name: "short",
                breed: "mastiff",
                who: maybe is null ? null : new Id(2),
                maybe,
                truth: maybe is null ? null : false,
                trap: Trap.Sentence,
                bits: new[] { 0u, 700u },
                grid: new[] { new byte[] { 1, 2 }, new byte[] { 3, 4 } },
                new Awkward?[] { new Awkward.Awkward_(), null, new Awkward.Json(1, true, -3, 4), new Awkward.Pair(5, ""), new Awkward.Angle(new Angle(6)) },
                new Dictionary<Id, Fx> { [new Id(1)] = fine, [new Id(2)] = large },
                new Dictionary<string, Trap> { [Text] = Trap.Bot, ["plain"] = Trap.Looks },
                new[] { Trap.Bot, Trap.System });
            match.Submit(sent);
            Assert.True(match.Step());
            var news = ZooTests.Events(match).Single(news => news.Type == "every kind");
            var heard = (EveryKindEvent)GameEvents.Read(news)!;
            Assert.Equal(sent.ToJson()["Echo"].ToString(), heard.ToString());
            Assert.Equal(FormattableString.Invariant($"{fine.Bits} {large.Bits} {uint.MaxValue}"), news.Text);
            Assert.Equal(Text, heard.ByText.Keys.First());
            return heard;
        }

        public static void EveryKindOfValueComesBack()
        {
            using var match = new Match(new MatchOptions { Stepped = true });
            // A command can name only entities that there are.
            match.Submit(new Order.Spawn(default, default, 0));
            match.Submit(new Order.Spawn(default, default, 0));
            match.Step();
            Assert.Equal(2, match.State(with: "beast")["entities"].Items.Count);
            Assert.Equal(null, Echo(match, new Fx(1), new Fx(long.MaxValue), 0, null).Maybe);
            Assert.Equal(null, Echo(match, new Fx(-1), new Fx(-long.MaxValue), -(BigInteger.One << 127), new Maybe(null)).Maybe!.Some);
            var random = new Random(1);
            for (var width = 1; width < 64; width++)
            {
                Fx Draw() => new((random.NextInt64(1L << (width - 1)) | (1L << (width - 1))) * ((random.Next(2) * 2) - 1));
                for (var round = 0; round < 8; round++)
                {
                    var (fine, large) = (Draw(), Draw());
                    var heard = Echo(match, fine, large, BigInteger.One << (round * 16), new Maybe(0));
                    Assert.Equal((fine, large), (heard.Fine, heard.ById[new Id(2)]));
                }
            }
        }
    }
}
