#nullable enable
using System;
using System.Collections.Generic;
using static Instep.Calls;
using static Instep.Native;
using Buffer = Instep.Native.Buffer;

namespace Instep
{
    /// <summary>
    /// A match that this program plays or watches. It runs on threads of its own, and any thread can call it.
    /// A call that fails throws an <see cref="InstepException"/>.
    /// </summary>
    public sealed class Match : IDisposable
    {
        private readonly MatchHandle handle;

        /// <summary>Starts a match: alone, hosting, joined or from a replay.</summary>
        public Match(MatchOptions options) : this(options.ToJson())
        {
        }

        /// <summary>The same, with the options as a JSON object.</summary>
        public Match(Json options)
        {
            CheckVersion();
            Check(instep_match_start(Utf8(options.ToString()), out var started));
            handle = new MatchHandle(started);
        }

        /// <summary>What it is doing.</summary>
        public Status Status
        {
            get
            {
                Check(instep_match_status(handle, out var status));
                return status;
            }
        }

        /// <summary>This player's seat, once it has joined. A spectator and a replay have none.</summary>
        public byte? Seat
        {
            get
            {
                Check(instep_match_seat(handle, out var seat));
                return seat < 0 ? null : (byte)seat;
            }
        }

        /// <summary>Brings a frame to this moment. It never waits, and makes no garbage.</summary>
        public void TakeFrame(Frame frame) => Check(instep_match_take_frame(handle, frame.Handle, out frame.view));

        /// <summary>Gives a command, whose ids are those of the last frame that you took.</summary>
        public void Submit(GameCommand command) => Submit(command.ToJson().ToString());

        /// <summary>The same, for a command in JSON.</summary>
        public void Submit(string command) => Check(instep_match_submit(handle, Utf8(command)));

        /// <summary>The next event. Poll until it is null, each time you draw.</summary>
        public MatchEvent? PollEvent() => AskEvent(handle, (MatchHandle it, ref Buffer buffer) => instep_match_poll_event(it, ref buffer));

        /// <summary>The status, the outcome or the cause of a failure, and the network's figures.</summary>
        public Json Report() => AskJson(handle, (MatchHandle it, ref Buffer buffer) => instep_match_report(it, ref buffer));

        /// <summary>Hosting, a ticket for each open seat and then one for spectators.</summary>
        public IReadOnlyList<Ticket> Tickets() =>
            Ticket.ListOf(AskJson(handle, (MatchHandle it, ref Buffer buffer) => instep_match_tickets(it, ref buffer)));

        /// <summary>
        /// The state as of the last frame. With no argument it gives the hash, the singletons and the score.
        /// Otherwise it gives the <c>entities</c> that have this id, or the component with this key.
        /// </summary>
        public Json State(Id? id = null, string? with = null) =>
            AskJson(Query(id, with), (byte[] query, ref Buffer buffer) => instep_match_state(handle, query, ref buffer));

        /// <summary>In a <see cref="MatchOptions.Stepped"/> match, runs one tick. It gives false if the match was over.</summary>
        public bool Step()
        {
            Check(instep_match_step(handle, out var hasTicked));
            return hasTicked != 0;
        }

        /// <summary>Limits frames to what a team sees, or with null shows all.</summary>
        public void SetSight(byte? team) => Check(instep_match_set_sight(handle, team ?? -1));

        /// <summary>Stops the clock, or lets it go on. A peer that has joined by a ticket cannot.</summary>
        public void SetPaused(bool isPaused) => Check(instep_match_set_paused(handle, isPaused));

        /// <summary>Runs the clock this many times as fast. A peer that has joined by a ticket cannot.</summary>
        public void SetSpeed(double speed) => Check(instep_match_set_speed(handle, speed));

        /// <summary>Goes to a tick of a replay, or to the nearest that it has.</summary>
        public void Seek(uint tick) => Check(instep_match_seek(handle, tick));

        /// <summary>Damages this peer's state, so that a desync and its repair can be watched.</summary>
        public void Drill() => Check(instep_match_drill(handle));

        /// <summary>Leaves the match, and finishes its replay.</summary>
        public void Dispose() => handle.Dispose();
    }
}
