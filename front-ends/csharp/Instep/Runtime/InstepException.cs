#nullable enable
using System;

namespace Instep
{
    /// <summary>What became of a call to the game's library.</summary>
    public enum ErrorCode
    {
        /// <summary>It was done.</summary>
        Ok,
        /// <summary>A pointer or a handle is null.</summary>
        Null,
        /// <summary>A handle has been freed.</summary>
        BadHandle,
        /// <summary>The answer does not fit in the span.</summary>
        ShortBuffer,
        /// <summary>A text is not UTF-8.</summary>
        BadText,
        /// <summary>An option, a command or a query is wrong, or the call cannot be done now.</summary>
        Refused,
        /// <summary>A replay is cut short or damaged, or this build plays it differently.</summary>
        BadReplay,
        /// <summary>A file, a server or the library is of another game or version.</summary>
        Incompatible,
        /// <summary>The game has panicked. Other matches are not harmed.</summary>
        Panic,
    }

    /// <summary>A call to the game's library has failed.</summary>
    public sealed class InstepException : Exception
    {
        internal InstepException(ErrorCode code, string message) : base(message) => Code = code;

        /// <summary>The kind of error.</summary>
        public ErrorCode Code { get; }
    }
}
