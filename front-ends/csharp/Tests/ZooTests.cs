using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;
using Zoo;

namespace Instep.Tests
{
    internal static class ZooTests
    {
        private static readonly MatchOptions Stepped = new() { Stepped = true };

        public static IEnumerable<MatchEvent> Events(Match match)
        {
            while (match.PollEvent() is MatchEvent news)
            {
                yield return news;
            }
        }

        private static void Play(Match match, Frame frame, Order order)
        {
            match.Submit(order);
            Assert.True(match.Step());
            match.TakeFrame(frame);
        }

        public static void FramesHaveEveryColumn()
        {
            using var match = new Match(Stepped);
            using var frame = new Frame();
            Assert.True(frame.Places.IsEmpty && frame.Terrain.Cells.IsEmpty);
            Play(match, frame, new Order.Spawn(Vec2.FromFloats(1.5f, 0.25f), Angle.FromRadians(1), 3));
            Assert.Equal((1u, 1, new Id(1), 1, 3, 0), (frame.Tick, frame.Count, frame.Ids[0], frame.Looks[0], frame.Teams[0], frame.Appeared[0]));
            Assert.Equal((new Vector2(1.5f, 0.25f), new Vector2(1, 0.5f)), (frame.Places[0], frame.Sizes[0]));
            Assert.Equal(new Vector4(1, 2, 3, -0.25f), frame.Values[0]);
            Assert.True(Math.Abs(frame.Facings[0] - 1) < 1e-6 && frame.Terrain.IsWhole);
            Assert.Equal("bête", frame.LookNames()[1]);
            Assert.Equal((0, null), (frame.At(1.9f, 0.25f), frame.At(3, 3, 0.5f)));
            Assert.Equal(1, frame.Within(new Area(2, 2, 0, 0), new int[3]).Length);
            var teams = new byte[8];
            frame.Minimap(new Area(0, 0, 4, 2), 4, 2, teams);
            Assert.Equal((Frame.NoTeam, 3), (teams[0], teams[1]));
            Assert.Equal(3, match.State(new Id(1))["entities"][0]["components"]["beast"]["team"].AsInt());

            frame.SetArea(new Area(10, 10, 20, 20));
            Play(match, frame, new Order.Dig(5));
            Assert.Equal((0, new Id(1)), (frame.Count, frame.Vanished[0]));
            Assert.Equal((4, 2, false), (frame.Terrain.Width, frame.Terrain.Height, frame.Terrain.IsWhole));
            Assert.Equal((5, Tone.Water), (frame.Terrain.Changed[0], frame.Terrain.Cells[5]));
            frame.SetArea(null);
            match.TakeFrame(frame);
            Assert.Equal(1, frame.Count);
            Assert.Fails(ErrorCode.ShortBuffer, "1 rows", () => frame.Within(new Area(2, 2, 0, 0), default));
            Assert.Fails(ErrorCode.ShortBuffer, "9 pixels", () => frame.Minimap(default, 3, 3, teams));
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static ReadOnlySpan<Vector2> PlacesOfALostFrame()
        {
            using var match = new Match(Stepped);
            var frame = new Frame();
            Play(match, frame, new Order.Spawn(Vec2.FromFloats(1.5f, 0.25f), default, 0));
            return frame.Places;
        }

        public static void ASpanOutlastsACollection()
        {
            var places = PlacesOfALostFrame();
            GC.Collect();
            GC.WaitForPendingFinalizers();
            Assert.Equal(new Vector2(1.5f, 0.25f), places[0]);
        }

        public static void DisposingDuringACallFinishesTheReplay()
        {
            var server = new Server(new MatchOptions { BotSeats = new byte[] { 0, 1 }, Record = "disposed.replay" });
            var asker = new Thread(() =>
            {
                try
                {
                    while (server.Status != Status.Failed)
                    {
                    }
                }
                catch (Exception error) when (error is ObjectDisposedException or InstepException { Code: ErrorCode.BadHandle })
                {
                }
            });
            asker.Start();
            Thread.Sleep(50);
            var file = new FileInfo("disposed.replay");
            server.Dispose();
            var length = file.Length;
            asker.Join();
            file.Refresh();
            Assert.Equal((file.Length, "verified"), (length, Game.VerifyFile(file.Name)["verdict"].AsString()));
        }

        public static void MistakesThrow()
        {
            Assert.Fails(ErrorCode.Refused, "no seat 2", () => _ = new Match(new MatchOptions { Seat = 2 }));
            Assert.Fails(ErrorCode.Refused, "ticket", () => _ = new Match(new MatchOptions { Join = "\", \"host\": \"" }));
            var (match, frame) = (new Match(Stepped), new Frame());
            Assert.Fails(ErrorCode.Refused, "did you mean `Dig`", () => match.Submit("{\"Dg\": 1}"));
            Assert.Fails(ErrorCode.Refused, "an id", () => match.Submit(new Order.Remove(default)));
            Assert.Fails(ErrorCode.Refused, "did you mean `beast`", () => match.State(with: "best"));
            Assert.Fails(ErrorCode.Refused, "only a replay", () => match.Seek(1));
            Assert.Throws<ArgumentNullException>(() => match.Submit((string)null!));
            Assert.Throws<ArgumentException>(() => match.Submit("\"Stumble\"\0 and more"));
            Assert.Throws<EncoderFallbackException>(() => match.Submit("\"\ud800\""));
            match.SetPaused(true);
            Assert.Fails(ErrorCode.Refused, "paused", () => match.Step());
            Assert.Equal("unreadable", Game.Verify(default)["verdict"].AsString());

            frame.Dispose();
            Assert.Throws<ObjectDisposedException>(() => match.TakeFrame(frame));
            Assert.Throws<ObjectDisposedException>(() => _ = frame.Places.Length);
            Assert.Throws<ObjectDisposedException>(() => _ = frame.Terrain.Width);
            match.Dispose();
            match.Dispose();
            Assert.Throws<ObjectDisposedException>(() => match.PollEvent());
        }

        public static void PanicsThrow()
        {
            Assert.Fails(ErrorCode.Panic, "a trap in the setup", () => _ = new Match(new MatchOptions { Seed = 13 }));
            using var match = new Match(Stepped);
            match.Submit(new Order.Set(Trap.System));
            Assert.True(match.Step());
            Assert.Equal(Trap.System, Events(match).Select(GameEvents.Read).OfType<SprungEvent>().Single().Trap);
            Assert.Fails(ErrorCode.Panic, "a trap in a system", () => match.Step());
            Assert.Equal((Status.Failed, "fault"), (match.Status, match.Report()["cause"].AsString()));
        }

        public static void AServerIsJoinedAndItsReplayVerifies()
        {
            Assert.Equal(("zoo", "1"), (Game.Name, Game.Version));
            using (var server = new Server(new MatchOptions { Record = "zoo.replay" }))
            {
                Assert.True(server.Tickets().Select(ticket => ticket.Seat).SequenceEqual(new byte?[] { 0, 1, null }));
                using var match = new Match(new MatchOptions { Join = server.Tickets()[1].Text });
                Assert.Soon(() => match.Status == Status.Waiting && server.Status == Status.Waiting);
                Assert.Soon(() => server.PollEvent() is { Kind: EventKind.PeerJoined, Seat: 1 });
                Assert.Equal<byte?>(1, match.Seat);
                server.Begin();
                server.SetSpeed(2);
                server.Submit(new Order.Dig(2));
                Assert.Soon(() => match.State()["singletons"]["yard"]["ponds"].AsInt() == 4);
                Assert.Equal(4, server.State()["singletons"]["yard"]["ponds"].AsInt());

                match.Submit(new Order.Set(Trap.Nowhere));
                Assert.Soon(() => match.PollEvent() is { Type: "sprung", Status: EventStatus.Confirmed, Number: not null });
                server.SetPaused(true);
                Assert.Soon(() => server.Report()["is_paused"].AsBool());
                server.SetPaused(false);
                server.Kick(1, "time is up");
                Assert.Soon(() => match.Status == Status.Failed);
                server.End();
                Assert.Soon(() => server.Status == Status.Over);
            }
            Assert.Equal("verified", Game.Verify(File.ReadAllBytes("zoo.replay"))["verdict"].AsString());
        }
    }
}
