// Arguments: LIBRARY, and then `zoo`, `siege HASHES REPLAY BATTLE` or `bench`.

using System;
using System.Globalization;
using System.Runtime.InteropServices;
using Instep;
using Instep.Tests;

NativeLibrary.SetDllImportResolver(typeof(Match).Assembly, (_, _, _) => NativeLibrary.Load(args[0]));
// It has a decimal comma, and a minus sign of its own.
var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
(culture.NumberFormat.NumberDecimalSeparator, culture.NumberFormat.NegativeSign) = (",", "\u2212");
CultureInfo.CurrentCulture = culture;

var tests = args[1] switch
{
    "zoo" => new Action[]
    {
        ValueTests.FloatsBecomeTheNearestFx,
        ValueTests.JsonIsReadAndWritten,
        ValueTests.EveryKindOfValueComesBack,
        ZooTests.FramesHaveEveryColumn,
        ZooTests.ASpanOutlastsACollection,
        ZooTests.DisposingDuringACallFinishesTheReplay,
        ZooTests.MistakesThrow,
        ZooTests.PanicsThrow,
        ZooTests.AServerIsJoinedAndItsReplayVerifies,
    },
    "siege" => new Action[]
    {
        () => SiegeTests.TheScriptGivesRustsHashes(args[2], args[3]),
        SiegeTests.EveryOptionIsTaken,
        SiegeTests.ALongAnswerComesWhole,
        () => SiegeTests.ABattleIsDrawnWithNoGarbage(args[4]),
    },
    "bench" => new Action[] { FrameBench.Run },
    var other => throw new ArgumentException($"there are no tests `{other}`"),
};
foreach (var test in tests)
{
    test();
}
Console.Error.WriteLine($"{args[1]}: {tests.Length} passed");
