//! All the text that the explorer shows, from the Fluent catalogues in `app/locales`.

use fluent_bundle::{FluentArgs, FluentBundle, FluentResource, FluentValue};
use fluent_langneg::{NegotiationStrategy, negotiate_languages};
use unic_langid::LanguageIdentifier;

/// Each language's tag, its name for itself, and its catalogue. The first stands in for what the others lack.
pub(crate) const LANGUAGES: [(&str, &str, &str); 2] =
    [("en", "English", include_str!("../locales/en.ftl")), ("fr", "Français", include_str!("../locales/fr.ftl"))];

pub(crate) struct Words {
    /// In order of preference.
    bundles: Vec<FluentBundle<FluentResource>>,
}

impl Words {
    /// In the language with this tag or, for any other word such as `auto`, the system's.
    pub(crate) fn new(language: &str) -> Self {
        let chosen = language_of([language.to_owned()]).or_else(|| language_of(sys_locale::get_locales()));
        let bundle = |(tag, _, catalogue): (&str, &str, &str)| {
            let mut bundle = FluentBundle::new(vec![tag.parse().expect("our tags are valid")]);
            // egui would draw the marks that isolate right-to-left text.
            bundle.set_use_isolating(false);
            let resource = FluentResource::try_new(catalogue.to_owned()).expect("our catalogues parse");
            bundle.add_resource(resource).expect("our catalogues say nothing twice");
            bundle
        };
        Self { bundles: chosen.into_iter().chain([0]).map(|index| bundle(LANGUAGES[index])).collect() }
    }

    /// The tag of the language in use.
    pub(crate) fn language(&self) -> &str {
        self.bundles[0].locales[0].language.as_str()
    }

    pub(crate) fn get(&self, id: &str) -> String {
        self.fill(id, [])
    }

    pub(crate) fn fill<'a, const N: usize>(&self, id: &str, values: [(&'a str, FluentValue<'a>); N]) -> String {
        self.find(id, &FluentArgs::from_iter(values)).unwrap_or_else(|| id.to_owned())
    }

    /// A name from the built-in world's files, which are in English.
    pub(crate) fn demo_name(&self, name: &str) -> String {
        let id = format!("demo-{}", name.to_lowercase().replace(' ', "-"));
        self.find(&id, &FluentArgs::new()).unwrap_or_else(|| name.to_owned())
    }

    fn find(&self, id: &str, values: &FluentArgs<'_>) -> Option<String> {
        self.bundles.iter().find_map(|bundle| {
            Some(bundle.format_pattern(bundle.get_message(id)?.value()?, Some(values), &mut Vec::new()).into_owned())
        })
    }
}

/// The index of the language that best suits someone who reads these, if there is one.
pub(crate) fn language_of(tags: impl IntoIterator<Item = String>) -> Option<usize> {
    // A POSIX locale, such as fr_CA.UTF-8, has its encoding after the tag.
    let wanted: Vec<LanguageIdentifier> =
        tags.into_iter().filter_map(|tag| tag.split('.').next()?.parse().ok()).collect();
    let ours: Vec<LanguageIdentifier> = LANGUAGES.iter().filter_map(|(tag, ..)| tag.parse().ok()).collect();
    let best = *negotiate_languages(&wanted, &ours, None, NegotiationStrategy::Lookup).first()?;
    ours.iter().position(|language| language == best)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use enfilade_messages::Code;

    use super::*;

    /// Each message's id, and the variables in it.
    fn outline(catalogue: &str) -> Vec<(&str, BTreeSet<&str>)> {
        let messages = catalogue.lines().filter_map(|line| line.split_once(" = "));
        let variables = |text| str::split(text, '$').skip(1).filter_map(|rest| rest.split([' ', ',']).next()).collect();
        messages.filter(|(id, _)| !id.starts_with("demo-")).map(|(id, text)| (id, variables(text))).collect()
    }

    #[test]
    fn every_catalogue_says_the_same_things() {
        for (tag, _, catalogue) in LANGUAGES {
            assert_eq!(outline(catalogue), outline(LANGUAGES[0].2), "{tag}");
            assert_eq!(Words::new(tag).language(), tag);
        }
        let english = Words::new("en");
        Code::ALL.iter().map(|code| format!("problem-{code}")).for_each(|id| assert_ne!(english.get(&id), id));
    }

    #[test]
    fn a_regional_tag_finds_its_language() {
        assert_eq!(
            Words::new("fr_CA.UTF-8").fill("door-failed", [("place", "Le puits".into())]),
            "Impossible de charger «\u{a0}Le puits\u{a0}»"
        );
        assert_eq!(language_of(["de".to_owned(), "C".to_owned()]), None);
    }
}
