//! Checks a tree file without starting a match.

use instep_core::{Error, Problems, Text};

use crate::compile::compile;
use crate::load::{Counts, Library};
use crate::{Catalog, Outline, Unknown, rules};

/// What checking a tree file found.
#[non_exhaustive]
pub struct Checked {
    /// The `BehaviorTree` elements in the file itself. For a Groot2 project, or any file that only
    /// includes others, the included trees are counted.
    pub trees: usize,
    /// The elements inside those, with SubTrees unexpanded.
    pub nodes: usize,
    /// Errors and warnings.
    pub problems: Problems,
    /// Each tree as it was written, those of included files too. None if they are past a limit.
    pub outlines: Vec<Outline>,
}

impl Catalog {
    /// Checks the tree file `name`, as a match would load it. `fetch` is as for
    /// [`with_includes`](crate::with_includes). With several kinds of agent, the file is taken for the one
    /// that it fits best.
    ///
    /// # Errors
    /// If `fetch` cannot give that file. Mistakes in the file are in the result.
    pub fn check(
        &self,
        name: &str,
        unknown: Unknown,
        mut fetch: impl FnMut(&str) -> Result<Text, Error>,
    ) -> Result<Checked, Error> {
        let errors = |checked: &Checked| {
            checked.problems.iter().filter(|problem| !problem.is_warning()).count()
        };
        let mut best = self.check_alone(name, unknown, &mut fetch)?;
        for kind in self.kinds().skip(1) {
            let other = kind.check_alone(name, unknown, &mut fetch)?;
            let key = |checked: &Checked| (errors(checked), checked.problems.iter().count());
            if key(&other) < key(&best) {
                best = other;
            }
        }
        Ok(best)
    }

    /// As [`Catalog::check`], for the first kind of agent only.
    fn check_alone(
        &self,
        name: &str,
        unknown: Unknown,
        mut fetch: &mut dyn FnMut(&str) -> Result<Text, Error>,
    ) -> Result<Checked, Error> {
        let mut library = Library::default();
        library.read(name, fetch(name)?, &mut fetch, &mut Vec::new());
        let (expanded, report) = compile(&mut library, self, &rules::NEWEST, unknown);
        // A Groot2 project stands for the files that it lists.
        let is_project = name.ends_with(".btproj") || library.own_counts.trees == 0;
        let Counts { trees, nodes } = if is_project { library.counts } else { library.own_counts };
        Ok(Checked {
            trees,
            nodes,
            problems: report.into_problems(),
            outlines: library.trees.iter().take(expanded.len()).map(Outline::of).collect(),
        })
    }
}
