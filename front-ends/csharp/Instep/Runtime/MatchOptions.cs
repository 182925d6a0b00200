#nullable enable
using System.Collections.Generic;

namespace Instep
{
    /// <summary>
    /// How to start a <see cref="Match"/> or a <see cref="Server"/>. With nothing set, a match is played alone against bots.
    /// An option that the chosen way has no use for is an error.
    /// </summary>
    public sealed class MatchOptions
    {
        /// <summary>Hosts the match at this <c>HOST:PORT</c>. <c>0.0.0.0:7000</c> needs <see cref="Advertise"/> too.</summary>
        public string? Host { get; set; }

        /// <summary>Joins by this ticket.</summary>
        public string? Join { get; set; }

        /// <summary>Plays the replay at this path.</summary>
        public string? Replay { get; set; }

        /// <summary>The path of the scenario.</summary>
        public string? Scenario { get; set; }

        /// <summary>The seed of the random numbers.</summary>
        public ulong? Seed { get; set; }

        /// <summary>Other match options of the game's command line, such as <c>--agents=200</c>.</summary>
        public IReadOnlyList<string>? Arguments { get; set; }

        /// <summary>The threads that run a tick. Default: 1.</summary>
        public uint? Threads { get; set; }

        /// <summary>The number of seats. Default: the game's own.</summary>
        public byte? Seats { get; set; }

        /// <summary>This player's seat. Default: 0.</summary>
        public byte? Seat { get; set; }

        /// <summary>Whether bots play. Default: yes.</summary>
        public bool? Bots { get; set; }

        /// <summary>Hosting, the seats that are bots' and get no ticket.</summary>
        public IReadOnlyList<byte>? BotSeats { get; set; }

        /// <summary>Hosting, the <c>HOST:PORT</c> to put in tickets.</summary>
        public string? Advertise { get; set; }

        /// <summary>The tick to end at. Default: the game's outcome.</summary>
        public uint? LastTick { get; set; }

        /// <summary>The path of a new replay to record.</summary>
        public string? Record { get; set; }

        /// <summary>The folder to save evidence of desyncs in.</summary>
        public string? Evidence { get; set; }

        /// <summary>Whether the seed alone decides the random numbers.</summary>
        public bool? FixedSalt { get; set; }

        /// <summary>Whether ticks run only in <see cref="Match.Step"/>.</summary>
        public bool? Stepped { get; set; }

        /// <summary>A round trip to add, to try how the game feels on a network.</summary>
        public ushort? LagMs { get; set; }

        /// <summary>How far to predict. Default: 16.</summary>
        public uint? PredictionTicks { get; set; }

        /// <summary>Joined, how long to try to reach a server that was lost. Default: 30.</summary>
        public uint? PatienceSeconds { get; set; }

        /// <summary>Whether <see cref="Match.State"/> works, which costs about a fifth of a tick. Default: yes.</summary>
        public bool? CopiesState { get; set; }

        /// <summary>The options, as the library reads them.</summary>
        public Json ToJson() => Json.Fields(
            ("host", Of(Host)),
            ("join", Of(Join)),
            ("replay", Of(Replay)),
            ("scenario", Of(Scenario)),
            ("seed", Of(Seed)),
            ("arguments", Arguments is null ? null : Json.List(Arguments, Json.Of)),
            ("threads", Of(Threads)),
            ("seats", Of(Seats)),
            ("seat", Of(Seat)),
            ("bots", Of(Bots)),
            ("bot_seats", BotSeats is null ? null : Json.List(BotSeats, seat => Json.Of(seat))),
            ("advertise", Of(Advertise)),
            ("last_tick", Of(LastTick)),
            ("record", Of(Record)),
            ("evidence", Of(Evidence)),
            ("fixed_salt", Of(FixedSalt)),
            ("stepped", Of(Stepped)),
            ("lag_ms", Of(LagMs)),
            ("prediction_ticks", Of(PredictionTicks)),
            ("patience_seconds", Of(PatienceSeconds)),
            ("copies_state", Of(CopiesState)));

        private static Json? Of(string? text) => text is null ? null : Json.Of(text);

        private static Json? Of(ulong? number) => number is null ? null : Json.Of(number.Value);

        private static Json? Of(bool? truth) => truth is null ? null : Json.Of(truth.Value);
    }
}
