#nullable enable
using System;

namespace Instep
{
    /// <summary>The kinds of <see cref="MatchEvent"/>. Those that start with <c>Peer</c> are a server's news of its players.</summary>
    public enum EventKind
    {
        /// <summary>A kind that this binding does not know.</summary>
        Other,
        /// <summary>One of the game's events. The generated <c>GameEvents.Read</c> gives it its type.</summary>
        Game,
        /// <summary>This peer has joined.</summary>
        Joined,
        /// <summary>This peer has lost its connection.</summary>
        Disconnected,
        /// <summary>This peer's state is wrong.</summary>
        Desync,
        /// <summary>It is right again.</summary>
        Repaired,
        /// <summary>A drill has damaged it.</summary>
        Drilled,
        /// <summary>A drill has found nothing to damage.</summary>
        DrillFailed,
        /// <summary>A command was not sent.</summary>
        CommandRefused,
        /// <summary>A command made the game panic, and was left out.</summary>
        CommandVoided,
        /// <summary>A peer has joined.</summary>
        PeerJoined,
        /// <summary>A peer has left.</summary>
        PeerLeft,
        /// <summary>A peer's state is wrong.</summary>
        PeerDesync,
        /// <summary>It is right again.</summary>
        PeerRepaired,
        /// <summary>A peer's command made the game panic, and was left out.</summary>
        PeerCommandVoided,
        /// <summary>Evidence has been saved. The text is its path.</summary>
        Evidence,
        /// <summary>Evidence could not be saved.</summary>
        EvidenceFailed,
        /// <summary>The replay cannot be written.</summary>
        RecordingFailed,
    }

    /// <summary>How certain an event is.</summary>
    public enum EventStatus
    {
        /// <summary>It has happened.</summary>
        Confirmed,
        /// <summary>It will be confirmed or cancelled, under the same <see cref="MatchEvent.Number"/>.</summary>
        Predicted,
        /// <summary>It was predicted, and did not happen.</summary>
        Cancelled,
    }

    /// <summary>Something that has happened in a match.</summary>
    public sealed class MatchEvent
    {
        private readonly Json json;

        internal MatchEvent(Json json) => this.json = json;

        /// <summary>What kind of news it is.</summary>
        public EventKind Kind => Named<EventKind>("kind");

        /// <summary>A sentence for people.</summary>
        public string Text => json["text"].AsString();

        /// <summary>Its tick, if it has one.</summary>
        public uint? Tick => Field("tick")?.AsUInt();

        /// <summary>The seat that it is about, if there is one.</summary>
        public byte? Seat => Field("seat")?.AsByte();

        /// <summary>The key of a game's event.</summary>
        public string? Type => Field("type")?.AsString();

        /// <summary>The fields of a game's event.</summary>
        public Json Value => Field("value") ?? Json.Null;

        /// <summary>What tells a game's event from others, when it is predicted and later settled.</summary>
        public ulong? Number => Field("id")?.AsULong();

        /// <summary>Only a game's event can be other than confirmed.</summary>
        public EventStatus Status => Named<EventStatus>("status");

        /// <summary>Whether this is the first news of it. Start a sound then.</summary>
        public bool IsNew => Field("is_new")?.AsBool() ?? true;

        /// <summary>The event, as the library gave it.</summary>
        public Json ToJson() => json;

        /// <inheritdoc/>
        public override string ToString() => Text;

        private Json? Field(string key) => json.Entries.TryGetValue(key, out var value) && !value.IsNull ? value : null;

        private T Named<T>(string key) where T : struct =>
            Enum.TryParse(Field(key)?.AsString().Replace("_", ""), true, out T value) ? value : default;
    }
}
