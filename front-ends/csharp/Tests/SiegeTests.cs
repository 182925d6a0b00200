using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Siege;

namespace Instep.Tests
{
    internal static class SiegeTests
    {
        private static Id[] Ids(params ulong[] numbers) => numbers.Select(number => new Id(number)).ToArray();

        private static Vec2 At(decimal x, decimal y) => new(Fx.FromDecimal(x), Fx.FromDecimal(y));

        /// <summary>The commands of tests/bindings/siege.script, as C# has them.</summary>
        private static Command[] Script(uint tick) => tick switch
        {
            0 => new Command[] { new Command.March(Ids(10), At(30.1m, 44.000000001m)) },
            7 => new Command[] { new Command.Attack(Ids(172), new Id(115)) },
            20 => new Command[]
            {
                new Command.Order(Ids(30, 31, 32), new Deed.AttackMove(At(50.5m, 40.5m)), isQueued: false),
                new Command.Order(Ids(30), new Deed.Hold(), isQueued: true),
            },
            64 => new Command[] { new Command.Rebuild(new Id(1)) },
            90 => new Command[] { new Command.March(Ids(10, 172), Vec2.FromFloats(60, 41.25f)) },
            _ => Array.Empty<Command>(),
        };

        public static void TheScriptGivesRustsHashes(string hashes, string replay)
        {
            var options = new MatchOptions { Seed = 7, Arguments = new[] { "--agents", "200" }, Stepped = true, FixedSalt = true, LastTick = 120, Record = replay };
            var wanted = File.ReadAllLines(hashes);
            using (var match = new Match(options))
            {
                for (var tick = 0u; tick < 120; tick++)
                {
                    Array.ForEach(Script(tick), match.Submit);
                    Assert.True(match.Step());
                    Assert.Equal(wanted[tick], $"{tick + 1} {match.State()["hash"].AsString()}");
                }
                Assert.Equal((false, Status.Over), (match.Step(), match.Status));
            }
            Assert.Equal("verified", Game.VerifyFile(replay)["verdict"].AsString());

            using var replayed = new Match(new MatchOptions { Replay = replay, Stepped = true });
            using var frame = new Frame();
            replayed.TakeFrame(frame);
            replayed.Seek(100);
            replayed.Step();
            replayed.TakeFrame(frame);
            Assert.Equal(wanted[99], $"{frame.Tick} {replayed.State()["hash"].AsString()}");
            Assert.True(frame.Jumped.Length > 0 && replayed.Seat is null);
        }

        public static void EveryOptionIsTaken()
        {
            using var host = new Match(new MatchOptions
            {
                Host = "127.0.0.1:0",
                Arguments = new[] { "--agents=200" },
                Threads = 1,
                Seats = 3,
                Seat = 1,
                Bots = false,
                BotSeats = new byte[] { 2 },
                Evidence = "evidence",
                LagMs = 10,
                PredictionTicks = 4,
                CopiesState = false,
            });
            using var guest = new Match(new MatchOptions { Join = host.Tickets()[0].Text, PatienceSeconds = 60 });
            Assert.Soon(() => guest.Status == Status.Playing);
            guest.Drill();
            Assert.Soon(() => ZooTests.Events(guest).Any(news => news.Kind == EventKind.Repaired));
            Assert.Soon(() => ZooTests.Events(host).Any(news => news.Kind == EventKind.Evidence && File.Exists(news.Text)));
            using var server = new Server(new MatchOptions { Arguments = new[] { "--agents=200" }, Advertise = "127.0.0.1:7000" });
            Assert.Equal(3, server.Tickets().Count);
        }

        public static void ABattleIsDrawnWithNoGarbage(string scenario)
        {
            using var match = new Match(new MatchOptions { Scenario = scenario, Stepped = true, FixedSalt = true });
            using var frame = new Frame();
            match.TakeFrame(frame);
            Assert.True(frame.Fog.IsWhole && frame.Fog.Cells.ToArray().Contains(Tone.Unexplored));
            match.SetSight(null);
            var (types, garbage, fallen) = (new HashSet<Type>(), 0L, 0);
            while (match.Step() && frame.Tick < 400)
            {
                foreach (var news in ZooTests.Events(match).Where(news => news.Kind == EventKind.Game))
                {
                    types.Add(GameEvents.Read(news)?.GetType() ?? throw new KeyNotFoundException(news.Type));
                }
                var before = GC.GetAllocatedBytesForCurrentThread();
                match.TakeFrame(frame);
                var isQuiet = match.PollEvent() is null && match.Seat == 0 && match.Status == Status.Playing;
                fallen += frame.Vanished.Length;
                Assert.True(isQuiet && frame.Places.Length > 0 && frame.Fog.Cells.IsEmpty && frame.Renamed.IsEmpty);
                garbage += frame.Tick > 1 ? GC.GetAllocatedBytesForCurrentThread() - before : 0;
            }
            Assert.Equal(0, garbage);
            Assert.True(fallen > 0 && types.Contains(typeof(DiedEvent)));

            var units = frame.Units;
            var (last, box) = (units.Count - 1, units.Bounds[^1]);
            Assert.True(box.Min.X < box.Max.X && box.Min.Y < box.Max.Y && box.Min.Z < box.Max.Z);
            Assert.True(units.Numbers[last] > 0 && units.Highest[last] > 0 && units.Levels[last] <= units.Highest[last]);
            Assert.True(match.State(units.Ids[last])["entities"][0]["components"].Entries.ContainsKey("wall"));
        }

        public static void ALongAnswerComesWhole()
        {
            using var match = new Match(new MatchOptions { Arguments = new[] { "--agents=2000" }, Stepped = true });
            var state = match.State(with: "body");
            Assert.True(state.ToString().Length > 1 << 16);
            Assert.Equal(2000, state["entities"].Items.Count);
        }
    }
}
