//! Files: includes, version 3, and what is said of mistakes.

use instep_behavior::{Forest, Nodes, Trees, Unknown, with_includes};
use instep_core::{Error, Game, Setup, Text};

use crate::workload::Nothing;
use crate::{
    assert_board, assert_refused, assert_reports, assert_says, assert_trace, check, check_files,
    file, rehearsal, tree,
};

const OK: &str = "<AlwaysSuccess/>";

fn root(content: &str) -> String {
    format!("<root BTCPP_format='4'>{content}</root>")
}

fn version_3(body: &str, others: &str) -> String {
    format!("<root main_tree_to_execute='Main'>{}{others}</root>", tree("Main", body))
}

#[test]
fn all_mistakes_are_reported_at_once_with_their_places() {
    let checked = check(
        "<Sequence>
  <Sequnce><AlwaysSuccess/></Sequnce>
  <Sleep mesc='5'/>
  <SubTree ID='Fihgt'/>
  <Script code='1 &lt; 2 $'/>
  <AlwaysSuccess _skipif='1' _description='ignored'/>
</Sequence>|||<BehaviorTree ID='Fight'><AlwaysSuccess/></BehaviorTree>",
    );
    let found: Vec<_> = (checked.problems.iter())
        .map(|problem| (problem.line(), problem.column(), problem.is_warning(), problem.help()))
        .collect();
    assert_eq!(
        found,
        [
            (2, 4, false, Some("did you mean `Sequence`?")),
            (3, 4, true, Some("reading it is a fault")),
            (3, 10, false, Some("did you mean `msec`?")),
            (4, 16, false, Some("did you mean `Fight`?")),
            (5, 26, false, None),
            (6, 18, true, Some("did you mean `_skipIf`?")),
        ]
    );
    let shown = checked.problems.to_string();
    assert!(shown.contains("tree.xml:3:10") && shown.contains("<Sleep mesc='5'/>"), "{shown}");
}

#[test]
fn these_files_do_not_load() {
    let lone = format!("<BehaviorTree>{OK}</BehaviorTree>");
    let twins = "<Sequence><SubTree ID='T' name='a'/><SubTree ID='T' name='a'/></Sequence>";
    let yielding = format!("<AsyncSequence>{OK}</AsyncSequence>").repeat(2);
    let others = format!("|||{}", tree("T", OK));
    for (body, phrase) in [
        ("<roots/>".to_owned(), "must be `root`"),
        ("<root>".to_owned(), "ends before"),
        (root("<TreeNodesModel/>"), "has no tree"),
        ("<root></rot>".to_owned(), "not well-formed"),
        (root(&lone.repeat(2)), "needs an `ID`"),
        (root(&tree("Sequence", OK)), "is a node type"),
        (root("<TreeNodesModel/><TreeNodesModel/>"), "at most one"),
        (format!("<root main_tree_to_execute='Man'>{lone}</root>"), "did you mean `Main`"),
        (OK.repeat(2), "exactly one node"),
        ("<Sequence/>".to_owned(), "at least one child"),
        (format!("<Inverter>{OK}{OK}</Inverter>"), "exactly one child"),
        (format!("<AlwaysFailure>{OK}</AlwaysFailure>"), "is a leaf"),
        (format!("<SubTree ID='T'>{OK}</SubTree>{others}"), "cannot have children"),
        (format!("{twins}{others}"), "another SubTree"),
        (format!("<T/>{others}"), "write `<SubTree ID=\"T\"/>`"),
        ("<AlwaysSuccess ID='x'/>".to_owned(), "takes no `ID`"),
        ("<Action/>".to_owned(), "needs an `ID`"),
        ("<Sleep msec='soon'/>".to_owned(), "write `{soon}`"),
        ("<Sleep msec='-1'/>".to_owned(), "takes unsigned int"),
        ("<Sleep msec='0x+1'/>".to_owned(), "takes unsigned int"),
        (format!("<Precondition>{OK}</Precondition>"), "needs `if`"),
        (format!("<TryCatch>{OK}</TryCatch>"), "something to try"),
        (format!("<Interrupter>{OK}</Interrupter>"), "exactly two"),
        (format!("<ReactiveSequence>{yielding}</ReactiveSequence>"), "only one AsyncSequence"),
        (format!("<SequenceStar>{OK}</SequenceStar>"), "use `SequenceWithMemory`"),
        (format!("<Parallel threshold='1'>{OK}</Parallel>"), "Use `success_count`"),
    ] {
        assert_refused(&body, phrase);
    }
}

#[test]
fn subtrees_with_empty_names_do_not_clash() {
    let twins = "<SubTree ID='T' name=''/>".repeat(2);
    assert_trace(&format!("<Sequence>{twins}</Sequence>|||{}", tree("T", OK)), "", "S");
}

#[test]
fn a_later_tree_replaces_an_earlier_and_one_must_be_the_main() {
    assert_trace(&format!("{OK}|||{}", tree("Main", "<AlwaysFailure/>")), "", "F");
    let two = root(&(tree("A", OK) + &tree("B", OK)));
    assert_says(rehearsal(&two, "").run(1), &["main_tree_to_execute"]);
}

#[test]
fn a_subtree_s_model_gives_defaults_and_demands_the_rest() {
    let rest = tree("T", "<Script code='@x := a + b'/>")
        + "<TreeNodesModel><SubTree ID='T'><input_port name='a' default='4'/>
        <input_port name='b'/></SubTree></TreeNodesModel>";
    assert_board(&format!("<SubTree ID='T' b='1'/>|||{rest}"), "", "x=5");
    assert_refused(&format!("<SubTree ID='T'/>|||{rest}"), "`b` of `T` has no default");
    let shared = format!("<SubTree ID='T' _autoremap='true'/>|||{rest}");
    assert_says(rehearsal(&shared, "").run(1), &["`a` has no value"]);
}

#[test]
fn a_priority_that_cannot_end_gets_a_warning() {
    let priority = |control: &str| {
        check(&format!(
            "<ReactiveFallback><{control}><ScriptCondition code='1'/><Sleep msec='9'/></{control}>
            {OK}</ReactiveFallback>"
        ))
    };
    assert_reports(&priority("Sequence"), true, "use a ReactiveSequence");
    assert_eq!(priority("ReactiveSequence").problems.iter().count(), 0);
}

#[test]
fn unknown_types_can_be_assumed() {
    let text = file(
        "<Pipeline hz='1'><Rate><Go to='{goal}'/></Rate><SubTree ID='Elsewhere'/></Pipeline>|||
        <TreeNodesModel><Control ID='Rate'/></TreeNodesModel>",
    );
    let checked = check_files(&[("tree.xml", &text)], Unknown::Assume);
    assert_eq!((checked.trees, checked.nodes), (1, 4));
    let helps: Vec<_> = checked.problems.iter().filter(|problem| problem.is_warning()).collect();
    let classes = helps.iter().map(|problem| problem.help().unwrap().rsplit(' ').next().unwrap());
    assert_eq!(classes.collect::<Vec<_>>(), ["Control", "Control", "Action", "file"]);
    assert_eq!(checked.problems.iter().count(), 4);
}

#[test]
fn includes_are_relative_to_their_file_and_read_once() {
    let includes = "<include path='parts/a.xml'/><include path='../b.xml'/>";
    let main = file(&format!("<SubTree ID='A'/>|||{includes}"));
    let a = root(&format!("<include path='..\\..\\b.xml'/>{}", tree("A", "<SubTree ID='B'/>")));
    let files = [("ai/main.xml", &*main), ("ai/parts/a.xml", &a), ("b.xml", &root(&tree("B", OK)))];
    let checked = check_files(&files, Unknown::Refuse);
    assert_eq!((checked.problems.to_string(), checked.trees, checked.nodes), (String::new(), 1, 1));

    let fetch = |name: &str| {
        let found = files.iter().find(|(known, _)| *known == name);
        Text::new(name, found.ok_or(Error::Invalid("missing".to_owned()))?.1)
    };
    let setup = with_includes(Setup::seeded(0), "ai/main.xml", fetch).unwrap();
    let trees = Trees::new(Nodes::<(), ()>::default()).file("ai/main.xml");
    let sim = Game::<Nothing>::builder("test").module(trees).build().unwrap().start(setup).unwrap();
    let forest = sim.asset::<Forest>();
    assert_eq!(forest.names().collect::<Vec<_>>(), ["B", "A", "Main"]);
    assert_eq!(forest.main().unwrap(), forest.tree("Main").unwrap());
    assert_says(forest.tree("Mian"), &["did you mean `Main`"]);

    assert_refused(&root("<include path='gone.xml'/>"), "cannot include `gone.xml`");
    assert_refused(&root("<include ros_pkg='nav' path='a.xml'/>"), "no `ros_pkg`");
}

#[test]
fn version_3_names_keep_their_meaning() {
    let two = "<Act name='a'/><Act name='b'/>";
    let old = |body: String| version_3(&body, "");
    assert_trace(
        &old(format!("<SequenceStar>{two}</SequenceStar>")),
        "a=S b=FS",
        "R +a | F +b | S +b",
    );
    let retry = "<RetryUntilSuccesful num_attempts='2'><Act name='a'/></RetryUntilSuccesful>";
    assert_trace(&old(retry.to_owned()), "a=F", "R +a | F +a");
    for ports in ["success_threshold='1' failure_threshold='2'", "threshold='1'"] {
        assert_trace(&old(format!("<Parallel {ports}>{two}</Parallel>")), "a=R b=S", "S +a +b !a");
    }
    let compare = |a| {
        old(format!(
            "<BlackboardCheckInt value_A='{a}' value_B='2' return_on_mismatch='SUCCESS'>
            <Act name='a'/></BlackboardCheckInt>"
        ))
    };
    assert_trace(&compare("2"), "a=F", "F +a");
    assert_trace(&compare("{unset}"), "a=F", "S");
}

#[test]
fn version_3_subtrees_keep_their_meaning() {
    let inner = tree("T", "<SetBlackboard output_key='p' value='1'/>");
    for (call, board) in [
        ("<SubTree ID='T' p='x'/>", "x=1"),
        ("<T p='x'/>", "x=1"),
        ("<SubTree ID='T' __shared_blackboard='true'/>", "p=1"),
        ("<SubTreePlus ID='T' p='x'/>", ""),
        ("<SubTreePlus ID='T' p='{x}'/>", "x=1"),
        ("<SubTreePlus ID='T' __autoremap='1'/>", "p=1"),
    ] {
        assert_board(&version_3(call, &inner), "", board);
    }
    assert_board(&format!("<SubTree ID='T' p='x' __shared_blackboard='true'/>|||{inner}"), "", "");
}
