//! XML as tinyxml2 reads it, which is more than the standard allows.

use instep_behavior::{Rehearsal, Unknown, Variable};
use instep_core::{Draws, Random, Text};

use crate::{assert_board, assert_reports, check_files};

const TREE: &str = "<BehaviorTree ID='T'><Script code='x := 1'/></BehaviorTree>";

fn variable_x(xml: &str) -> Variable {
    let trace = Rehearsal::new(Text::new("tree", xml).unwrap()).run(1);
    trace.unwrap_or_else(|error| panic!("{xml}\n{error}"))[0].blackboard["x"].clone()
}

fn setting_x(value: &str) -> String {
    let node = format!("<SetBlackboard output_key='x' value=\"{value}\"/>");
    format!("<root BTCPP_format='4'><BehaviorTree>{node}</BehaviorTree></root>")
}

/// tinyxml2 11 loads each of these.
#[test]
fn files_that_are_not_strict_xml_load_as_a_clean_one_does() {
    for xml in [
        "<root><!-- walk -- then run -->TREE</root>",
        "<!------ banner ------><root>TREE<!-- it's <off> & \"old --->\n</root>",
        "\n  <?xml version=\"1.0\"?>\n<root>TREE</root>",
        "<?xml encoding='UTF-8' version='1.0'?><?xml?><root>TREE</root>",
        "<?XML version=1.0?><root>TREE</root>",
        "<!DOCTYPE root SYSTEM 'bt.dtd'><root>TREE</root>",
        "<!DOCTYPE root [<!ENTITY a 'b'><!ENTITY c 'it>]><root>TREE</root>",
        "<root><! -- spaced -- ><!- short -><![if x]>TREE</root>",
        "<root xsi:noNamespaceSchemaLocation='bt.xsd' a:b:c='d'>TREE</root>",
        "<root BTCPP_format='4'main_tree_to_execute = 'T' >TREE</root >",
        "< root>TREE< /root>",
        "<root>TREE</root name='end'>",
        "stray <root>this & that &nbsp; ]]> \u{1b}TREE<![CDATA[<a>]]></root>",
        "<!-- a -->\u{feff}<!x>\u{feff}<root>\u{c}TREE</root><!-- the end -->",
        "<root>TREE<TreeNodesModel><Action ID='A'><input_port name='p' type='vector<int>'>\
         R&D</input_port></Action></TreeNodesModel></root>",
    ] {
        let xml = xml.replace("TREE", TREE);
        assert_eq!(variable_x(&xml), Variable::Integer(1), "{xml}");
        assert_eq!(check_files(&[("a", &xml)], Unknown::Refuse).problems.to_string(), "");
    }
}

#[test]
fn scripts_need_no_escapes() {
    assert_board("<Script code='x := 1 < 2 && 3 &lt;= 4 && 6 & 3 > 1; y := 7&5;'/>", "", "x=1 y=5");
}

#[test]
fn an_ampersand_that_starts_no_escape_stands_for_itself() {
    for (written, value) in [
        ("a &b; &amp &&amp;& &LT;", "a &b; &amp &&& &LT;"),
        ("&#; &#x; &#X41; &#+65; &#0; &#xD800; &#", "&#; &#x; &#X41; &#+65; &#0; &#xD800; &#"),
        ("&amp;lt; &#65;&#x41;&#0000000000065;&#1;", "&lt; AAA\u{1}"),
    ] {
        assert_eq!(variable_x(&setting_x(written)), Variable::Text(value.to_owned()));
    }
}

/// Release 0.1 parsed with roxmltree, and values reach the hash.
#[test]
fn strict_xml_has_the_values_that_a_strict_parser_finds() {
    let pieces = [
        "a",
        "é",
        " ",
        "\n",
        "\t",
        "\r\n",
        "'",
        ">",
        ";",
        "#",
        "lt",
        "&lt;",
        "&gt;",
        "&amp;",
        "&quot;",
        "&apos;",
        "&#10;",
        "&#9;",
        "&#13;",
        "&#38;",
        "&#x1F600;",
        "&#x3c;",
        "\u{85}",
        "\u{2028}",
    ];
    let mut draws = Draws::seeded(1);
    for _ in 0..200 {
        let value: String = (0..8).map(|_| *draws.pick(&pieces).unwrap()).collect();
        let xml = setting_x(&value);
        let strict = roxmltree::Document::parse(&xml).unwrap();
        let wanted = strict.descendants().find_map(|node| node.attribute("value")).unwrap();
        assert_eq!(variable_x(&xml), Variable::Text(wanted.to_owned()), "{value:?}");
    }
    let prefixed = "<b:root xmlns:b='u'><b:BehaviorTree>\
        <b:Script xmlns='v' xmlns:c='w' c:code='x := 1'/></b:BehaviorTree></b:root>";
    assert_eq!(variable_x(prefixed), Variable::Integer(1));
}

#[test]
fn what_follows_the_root_is_ignored_with_a_warning() {
    for rest in [TREE, "</root> and more"] {
        let checked =
            check_files(&[("a", &format!("<root>{TREE}</root>\n{rest}"))], Unknown::Refuse);
        assert_reports(&checked, true, "after the end of `root`");
        assert_eq!((checked.trees, checked.problems.iter().count()), (1, 1));
    }
}

/// The `§` marks where the error must point.
#[test]
fn broken_xml_is_refused_at_its_place() {
    for (marked, phrase) in [
        ("<root>\n<a b=§\"1/>\n<c d=\"2\"/>\n</root>", "no closing quote"),
        ("<root>\n<a b=§\"1/>\n<c d=\"2\" e=\"3/>\n</root>", "no closing quote"),
        ("<root>\n<a b=§'1/>\n</root>", "no closing quote"),
        ("<root>\n<a b=§1/></root>", "between quotes"),
        ("<root>\n<a b §c='1'/></root>", "expected `=`"),
        ("<root>\n<a b='1' §b='2'/></root>", "given twice"),
        ("<root>\n<a b='1'§, c='2'/></root>", "expected"),
        ("<root>\n<a b='1'\n§<c d='2'/></root>", "expected"),
        ("<root>\n<§1a/></root>", "expected the name"),
        ("<root>é <§></root>", "expected the name"),
        ("<root>\n<a>\n§</root>", "expected `</a>`, to close the element on line 2"),
        ("§</a><root/>", "closes no element"),
        ("<root>\n§<!-- a </root>", "no closing `-->`"),
        ("§<?xml <root/>", "no closing `?>`"),
        ("<root>§<a b='1'", "ends before this tag"),
        ("<root><a>§", "add `</a>`"),
        ("<root/>\n§>>>>>>> theirs", "outside every element"),
        ("§", "no `root` element"),
        ("<root><BehaviorTree><Script code='1 && 2 &lt; é §$'/></BehaviorTree></root>", "`$`"),
    ] {
        let before = marked.split('§').next().unwrap();
        let last_line = before.rsplit('\n').next().unwrap();
        let place = (before.matches('\n').count() + 1, last_line.chars().count() + 1);
        let checked = check_files(&[("a", &marked.replace('§', ""))], Unknown::Refuse);
        assert_reports(&checked, false, phrase);
        let problem = checked.problems.iter().next().unwrap();
        assert_eq!((problem.line(), problem.column()), place, "{marked}");
    }
}

#[test]
fn any_jumble_of_markup_loads_or_is_refused_with_a_cause() {
    let pieces = [
        "<", ">", "/", "<!", "--", "<?", "?>", "[CDATA[", "]]", "'", "\"", "=", " ", "&", ";", "#",
        "é", "\u{feff}", "a", "<root>", "</root>", "<a b='", TREE,
    ];
    let mut draws = Draws::seeded(2);
    for _ in 0..20_000 {
        let xml: String = (0..draws.below(12)).map(|_| *draws.pick(&pieces).unwrap()).collect();
        let checked = check_files(&[("a", &xml)], Unknown::Refuse);
        assert!(checked.trees > 0 || checked.problems.to_string().contains("error"), "{xml}");
    }
}
