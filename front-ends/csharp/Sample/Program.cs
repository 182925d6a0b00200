// Plays the siege with no window: alone, or by a ticket. Arguments: [TICKET [TICK_TO_DESYNC_AT]]

using System;
using System.Globalization;
using System.Threading;
using Instep;
using Siege;

var alone = new MatchOptions { Arguments = new[] { "--agents=200" }, LastTick = 600 };
var drillTick = args.Length > 1 ? uint.Parse(args[1], CultureInfo.InvariantCulture) : uint.MaxValue;
try
{
    using var match = new Match(args.Length > 0 ? new MatchOptions { Join = args[0] } : alone);
    using var frame = new Frame();
    var (status, hasOrdered) = (Status.Connecting, false);
    if (args.Length == 0)
    {
        match.SetSpeed(10);
    }
    while (status is not (Status.Over or Status.Failed))
    {
        Thread.Sleep(16);
        var before = status;
        status = match.Status;
        if (status != before)
        {
            Console.WriteLine($"status {status.ToString().ToLowerInvariant()}");
        }
        // A renderer would now draw frame.Count things, from frame.Places and frame.Looks.
        match.TakeFrame(frame);
        while (match.PollEvent() is MatchEvent news)
        {
            Tell(news);
        }
        if (status == Status.Playing && !hasOrdered)
        {
            Charge(match, frame);
            hasOrdered = true;
        }
        if (frame.Count > 0 && frame.Tick >= drillTick)
        {
            match.Drill();
            drillTick = uint.MaxValue;
        }
    }
    if (status == Status.Failed)
    {
        Console.Error.WriteLine($"error: {match.Report()["text"].AsString()}");
        return 1;
    }
    Console.WriteLine($"end {frame.Tick} {match.State()["hash"].AsString()}");
    return 0;
}
catch (InstepException error)
{
    Console.Error.WriteLine($"error: {error.Message}");
    return 2;
}

static void Tell(MatchEvent news)
{
    if (news.Kind != EventKind.Game)
    {
        Console.WriteLine($"event {news.ToJson()["kind"].AsString()}");
    }
    else if (news.IsNew && GameEvents.Read(news) is DiedEvent died)
    {
        Console.WriteLine($"team {died.Team} has lost {died.Soldier}");
    }
}

// Sends this player's squads to the middle of the map.
static void Charge(Match match, Frame frame)
{
    var middle = Vec2.FromFloats(frame.Terrain.Width / 2f, frame.Terrain.Height / 2f);
    foreach (var entity in match.State(with: "squad")["entities"].Items)
    {
        if (entity["components"]["squad"]["team"].AsByte() == match.Seat)
        {
            match.Submit(new Command.March(new[] { entity["id"].AsId() }, middle));
        }
    }
}
