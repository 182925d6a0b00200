#nullable enable
using System;
using System.Collections.Generic;
using static Instep.Calls;
using static Instep.Native;
using Buffer = Instep.Native.Buffer;

namespace Instep
{
    /// <summary>
    /// A match that this program hosts, and has no seat in. It runs on a thread of its own, and any thread can call it.
    /// A call may wait for the tick that is running. One that fails throws an <see cref="InstepException"/>.
    /// </summary>
    public sealed class Server : IDisposable
    {
        private readonly ServerHandle handle;

        /// <summary>Starts a server. Without <see cref="MatchOptions.Host"/>, it listens on loopback.</summary>
        public Server(MatchOptions options) : this(options.ToJson())
        {
        }

        /// <summary>The same, with the options as a JSON object.</summary>
        public Server(Json options)
        {
            CheckVersion();
            Check(instep_server_start(Utf8(options.ToString()), out var started));
            handle = new ServerHandle(started);
        }

        /// <summary>Waiting, playing, over or failed.</summary>
        public Status Status
        {
            get
            {
                Check(instep_server_status(handle, out var status));
                return status;
            }
        }

        /// <summary>A ticket for each open seat, and then one for spectators.</summary>
        public IReadOnlyList<Ticket> Tickets() =>
            Ticket.ListOf(AskJson(handle, (ServerHandle it, ref Buffer buffer) => instep_server_tickets(it, ref buffer)));

        /// <summary>Gives a command as the host, for the next tick.</summary>
        public void Submit(GameCommand command) => Submit(command.ToJson().ToString());

        /// <summary>The same, for a command in JSON.</summary>
        public void Submit(string command) => Check(instep_server_submit(handle, Utf8(command)));

        /// <summary>The next event, or null.</summary>
        public MatchEvent? PollEvent() => AskEvent(handle, (ServerHandle it, ref Buffer buffer) => instep_server_poll_event(it, ref buffer));

        /// <summary>The status, the tick and its hash, the outcome and the peers.</summary>
        public Json Report() => AskJson(handle, (ServerHandle it, ref Buffer buffer) => instep_server_report(it, ref buffer));

        /// <summary>As <see cref="Match.State"/>, at the newest tick.</summary>
        public Json State(Id? id = null, string? with = null) =>
            AskJson(Query(id, with), (byte[] query, ref Buffer buffer) => instep_server_state(handle, query, ref buffer));

        /// <summary>Starts the clock without waiting for every seat to be filled.</summary>
        public void Begin() => Check(instep_server_begin(handle));

        /// <summary>Makes the newest tick the last. The match is over once every peer has confirmed it.</summary>
        public void End() => Check(instep_server_end(handle));

        /// <summary>Disconnects the player in a seat, and tells it why. Its ticket stays valid.</summary>
        public void Kick(byte seat, string why) => Check(instep_server_kick(handle, seat, Utf8(why)));

        /// <summary>Stops the clock, or lets it go on.</summary>
        public void SetPaused(bool isPaused) => Check(instep_server_set_paused(handle, isPaused));

        /// <summary>Runs the clock this many times as fast.</summary>
        public void SetSpeed(double speed) => Check(instep_server_set_speed(handle, speed));

        /// <summary>Closes the match, and finishes its replay.</summary>
        public void Dispose() => handle.Dispose();
    }
}
