#nullable enable
using System.Collections.Generic;

namespace Instep
{
    /// <summary>What lets somebody join a match.</summary>
    public sealed class Ticket
    {
        private Ticket(Json json) => (Seat, Text) = (json["seat"].IsNull ? null : json["seat"].AsByte(), json["ticket"].AsString());

        /// <summary>The seat, or null for spectators.</summary>
        public byte? Seat { get; }

        /// <summary>The secret, for <see cref="MatchOptions.Join"/>.</summary>
        public string Text { get; }

        internal static IReadOnlyList<Ticket> ListOf(Json json) => json.AsList(ticket => new Ticket(ticket));
    }
}
