//! The manual cannot drift from the files that it links to and quotes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::program::repository;

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The targets of the links in some prose, other than those to the web.
fn links(prose: &str) -> impl Iterator<Item = &str> {
    let targets = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    targets.filter(|target| !target.contains("://"))
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&it| it.is_alphanumeric() || "-_".contains(it)).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<PathBuf> =
        docs.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    pages.extend(["README.md", "CHANGELOG.md"].map(|page| repository().join(page)));
    for page in pages {
        for link in read(&page).split("```").step_by(2).flat_map(links) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_heading = |line: &str| line.starts_with('#') && anchor(line) == heading;
            let is_there =
                target.exists() && (heading.is_empty() || read(&target).lines().any(is_heading));
            assert!(is_there, "{} links to {link}", page.display());
        }
    }
}

#[test]
fn the_tutorial_quotes_the_file_that_it_last_linked_to() {
    let page = repository().join("docs/tutorial.md");
    let text = read(&page);
    let parts = Vec::from_iter(text.split("```"));
    let unindented = |code: &str| Vec::from_iter(code.lines().map(str::trim)).join("\n");
    let mut quotes = 0;
    for [prose, block] in parts.as_chunks().0 {
        let (language, code) = block.split_once('\n').unwrap();
        if ["rust", "xml"].contains(&language.trim()) {
            let file = links(prose).last().unwrap_or_else(|| panic!("no link before:\n{code}"));
            let source = unindented(&read(&page.with_file_name(file)));
            assert!(source.contains(&unindented(code)), "{file} does not have:\n{code}");
            quotes += 1;
        }
    }
    assert!(quotes > 0);
}

#[test]
fn the_index_of_the_code_names_only_files_that_exist() {
    let page = read(&repository().join("docs/architecture.md"));
    let sections: Vec<&str> = page.split("\n### ").skip(1).collect();
    assert!(sections.len() > 10);
    for section in sections {
        let source = repository().join("crates").join(section.lines().next().unwrap()).join("src");
        for file in section.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next()) {
            assert!(source.join(file).is_file(), "{}", source.join(file).display());
        }
    }
}
