//! Finds what the command line names in a suite and on disk.

use crate::{
    Error, Result, Scenario, Suite, Target,
    file::{self, Origin},
    install::{Defect, Product, UpstreamOptions},
    run::{Prepared, Settings},
    text,
};
use std::{collections::BTreeSet, path::Path, sync::Arc};

impl Suite {
    /// The scenarios that the program holds, in order of name.
    pub(crate) fn built_in(&self) -> Result<Vec<Scenario>> {
        self.built_in_from(|_| true)
    }

    /// The same, but of the files only those that are `wanted` are read.
    fn built_in_from(&self, wanted: impl Fn(&Origin) -> bool) -> Result<Vec<Scenario>> {
        let mut all = self.scenarios.clone();
        for folder in &self.folders {
            for origin in file::find(folder)?.into_iter().filter(&wanted) {
                all.push(file::read(&origin, &Default::default())?);
            }
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    /// The switches of all its products' references.
    pub fn defects(&self) -> Vec<Defect> {
        self.products.iter().flat_map(|product| product.defects()).collect()
    }

    pub(crate) fn find_product(&self, name: &str) -> Result<Arc<dyn Product>> {
        let known = || self.products.iter().map(|product| product.name());
        let unknown = || {
            Error::input(format!("there is no built-in product called `{name}`")).hint(text::suggestion(name, known()))
        };
        self.products.iter().find(|product| product.name() == name).cloned().ok_or_else(unknown)
    }

    /// The scenarios that `wanted` names, each once. With nothing wanted, those of the suite's products.
    pub(crate) fn choose(&self, wanted: &[String]) -> Result<Vec<Scenario>> {
        if wanted.is_empty() {
            let mut all = self.built_in()?;
            all.retain(|scenario| scenario.product.is_some() || self.products.is_empty());
            return Ok(all);
        }
        let (mut chosen, mut met) = (Vec::new(), BTreeSet::new());
        for word in wanted {
            chosen.extend(self.named(word)?);
        }
        chosen
            .retain(|scenario| met.insert((scenario.name.clone(), scenario.origin.as_ref().map(ToString::to_string))));
        Ok(chosen)
    }

    /// The one scenario that `word` names.
    pub(crate) fn choose_one(&self, word: &str) -> Result<Scenario> {
        let found = <[_; 1]>::try_from(self.named(word)?).map(|[only]| only);
        found.map_err(|several| Error::input(format!("`{word}` names {} scenarios, and this takes one", several.len())))
    }

    /// A path that holds scenarios comes first, then a whole name, then a prefix.
    fn named(&self, word: &str) -> Result<Vec<Scenario>> {
        let (path, on_disk) = (Path::new(word), file::at(Path::new(word)));
        if let Ok(files) = &on_disk {
            return files.iter().map(|origin| file::read(origin, &Default::default())).collect();
        }
        // Reading every file is most of a run's start, and a file that says the name is nearly always the one.
        let mut likely = self.built_in_from(|origin| origin.text().is_ok_and(|text| text.contains(word)))?;
        likely.retain(|one| one.name == word);
        if !likely.is_empty() {
            return Ok(likely);
        }
        let all = self.built_in()?;
        let matching = |matches: &dyn Fn(&str) -> bool| {
            Some(all.iter().filter(|one| matches(&one.name)).cloned().collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        match (
            matching(&|name| name == word).or_else(|| matching(&|name| !word.is_empty() && name.starts_with(word))),
            on_disk,
        ) {
            (Some(found), _) => Ok(found),
            (None, Err(error)) if path.exists() || path.extension().is_some() || word.starts_with(['.', '/']) => {
                Err(error)
            }
            _ => {
                let names =
                    all.iter().map(|one| one.name.as_str()).chain(self.products.iter().map(|product| product.name()));
                let by_issue = all.iter().find(|one| one.repro.as_ref().is_some_and(|repro| repro.issue == word));
                let nearest = by_issue.map(|one| one.name.as_str()).or(text::nearest(word, names));
                let hint = nearest.map_or("see: kwitness list".into(), |nearest| format!("did you mean `{nearest}`?"));
                Err(Error::input(format!("there is no scenario, file or folder called `{word}`")).hint(hint))
            }
        }
    }

    /// The wanted scenarios, ready to run. It fails if a flag would have no effect on any of them.
    pub(crate) async fn prepare(&self, wanted: &[String], settings: &Settings) -> Result<Vec<Prepared>> {
        self.prepare_all(self.choose(wanted)?, settings).await
    }

    pub(crate) async fn prepare_all(&self, scenarios: Vec<Scenario>, settings: &Settings) -> Result<Vec<Prepared>> {
        let products: BTreeSet<_> = scenarios.iter().filter_map(|scenario| scenario.product.clone()).collect();
        if settings.target()? == Target::Upstream
            && settings.upstream != UpstreamOptions::default()
            && products.len() > 1
        {
            return Err(Error::input("the flags describe one real product, and the scenarios are for several")
                .hint(format!("name one of: {}", Vec::from_iter(products).join(", "))));
        }
        let mut prepared = Vec::new();
        for scenario in scenarios {
            prepared.push(Prepared::new(self, scenario, settings).await?);
        }
        let defects = self.defects();
        match settings.defects.iter().find(|name| !prepared.iter().any(|one| one.settings.defects.contains(name))) {
            Some(name) if defects.iter().any(|defect| defect.name == *name) => {
                Err(Error::input(format!("`{name}` is a switch of a product that none of these scenarios uses")))
            }
            Some(name) => Err(Error::input(format!("there is no defect switch called `{name}`"))
                .hint(text::suggestion(name, defects.iter().map(|defect| &*defect.name)))),
            None if prepared.is_empty() => {
                Err(Error::input("there is nothing to run").hint("name a scenario file or a folder"))
            }
            None => Ok(prepared),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_name_is_found_however_its_file_gives_it_and_needs_no_other_file() {
        let folder = tempfile::tempdir().unwrap();
        let write = |file: &str, rest: &str| {
            let text = format!("apiVersion: kwitness/v1\nkind: Scenario\nsteps: [{{expect: true}}]\n{rest}\n");
            std::fs::write(folder.path().join(file), text).unwrap();
        };
        write("a.yaml", "name: own/scan");
        write("b.yaml", "name: own/scan-twice\nsummary: Unlike by-stem.");
        write("c.yaml", "parameters: {team: own}\nname: ${team}/filled");
        write("by-stem.yaml", "");
        let suite = Suite { folders: vec![Origin::Disk(folder.path().into())], ..Suite::new() };
        let names = |word| suite.named(word).map(|found| found.into_iter().map(|one| one.name).collect::<Vec<_>>());
        for name in ["own/scan", "own/filled", "by-stem"] {
            assert_eq!(names(name).unwrap(), [name]);
        }
        assert_eq!(names("own/").unwrap(), ["own/filled", "own/scan", "own/scan-twice"]);

        write("broken.yaml", "name: [");
        assert_eq!(names("own/scan").unwrap(), ["own/scan"]);
        assert!(names("own/").unwrap_err().to_string().contains("broken.yaml:"));
    }
}
