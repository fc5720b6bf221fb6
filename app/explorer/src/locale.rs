//! All the text that the explorer shows, from the Fluent catalogues in `app/explorer/locales`.

use enfilade_messages::{Code, Problem, Result};
use fluent_bundle::{FluentArgs, FluentBundle, FluentResource, FluentValue};
use fluent_langneg::{NegotiationStrategy, negotiate_languages};
use unic_langid::LanguageIdentifier;

/// Each language's tag, its name for itself, and its catalogue. The first is the fallback for missing messages.
pub const LANGUAGES: [(&str, &str, &str); 2] =
    [("en", "English", include_str!("../locales/en.ftl")), ("fr", "Français", include_str!("../locales/fr.ftl"))];

pub(crate) struct Locale {
    /// The chosen language's bundle, and then the fallback's.
    bundles: Vec<FluentBundle<FluentResource>>,
}

impl Locale {
    /// Uses the language with this tag or, for any other word such as `auto`, the best of the `system`'s. A
    /// host's `messages` override the built-in ones.
    pub(crate) fn new(language: &str, system: Vec<String>, messages: &[(String, String)]) -> Self {
        let chosen = language_of([language.to_owned()]).or_else(|| language_of(system));
        let bundle = |(tag, _, catalogue): (&str, &str, &str)| {
            let mut bundle = FluentBundle::new(vec![tag.parse().expect("our tags are valid")]);
            // egui would draw the marks that isolate right-to-left text.
            bundle.set_use_isolating(false);
            let resource = FluentResource::try_new(catalogue.to_owned()).expect("our catalogues parse");
            bundle.add_resource(resource).expect("our catalogues say nothing twice");
            for (_, text) in messages.iter().filter(|(host_tag, _)| host_tag == tag) {
                if let Ok(resource) = FluentResource::try_new(text.clone()) {
                    bundle.add_resource_overriding(resource);
                }
            }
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

    /// Translates English text from the built-in world's files. The message's id is made from the first four words.
    pub(crate) fn demo_name(&self, name: &str) -> String {
        let plain = name.to_lowercase().replace(|c: char| c.is_ascii_punctuation() && c != '-', "");
        let id = format!("demo-{}", Vec::from_iter(plain.split_whitespace().take(4)).join("-"));
        self.find(&id, &FluentArgs::new()).unwrap_or_else(|| name.to_owned())
    }

    fn find(&self, id: &str, values: &FluentArgs<'_>) -> Option<String> {
        self.bundles.iter().find_map(|bundle| {
            Some(bundle.format_pattern(bundle.get_message(id)?.value()?, Some(values), &mut Vec::new()).into_owned())
        })
    }
}

/// Fails if one of a host's catalogues has an unknown language or does not parse.
pub fn check_messages(messages: &[(String, String)]) -> Result<()> {
    messages.iter().try_for_each(|(tag, text)| {
        let fault = match FluentResource::try_new(text.clone()) {
            _ if LANGUAGES.iter().all(|(known, ..)| known != tag) => {
                format!("its tag must be one of {:?}", LANGUAGES.map(|(tag, ..)| tag))
            }
            Err((_, errors)) => {
                format!("line {}: {}", text[..errors[0].pos.start].matches('\n').count() + 1, errors[0])
            }
            Ok(_) => return Ok(()),
        };
        Err(Problem::new(Code::Setting, fault).in_file(format_args!("the host's messages in {tag:?}")))
    })
}

/// The index in `LANGUAGES` of the best match for these language tags, if there is one.
pub fn language_of(tags: impl IntoIterator<Item = String>) -> Option<usize> {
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
            assert_eq!(Locale::new(tag, Vec::new(), &[]).language(), tag);
        }
        let english = Locale::new("en", Vec::new(), &[]);
        for code in Code::ALL.iter() {
            let id = format!("problem-{code}");
            assert_ne!(english.get(&id), id);
        }
    }

    #[test]
    fn a_host_replaces_a_message_in_one_language_and_is_told_of_a_mistake() {
        let host = |tag: &str, text: &str| [(tag.to_owned(), text.to_owned())];
        let product = ["en", "fr"]
            .map(|language| Locale::new(language, Vec::new(), &host("fr", "product = Musée")).get("product"));
        assert_eq!(product, ["Enfilade", "Musée"]);
        assert!(check_messages(&host("en", "open = Go\nproduct Museum")).unwrap_err().message.starts_with("line 2"));
        assert!(check_messages(&host("tlh", "open = poS")).is_err());
    }

    #[test]
    fn a_regional_tag_finds_its_language() {
        assert_eq!(
            Locale::new("fr_CA.UTF-8", Vec::new(), &[]).fill("door-failed", [("place", "Le puits".into())]),
            "Impossible de charger «\u{a0}Le puits\u{a0}»"
        );
        assert_eq!(language_of(["de".to_owned(), "C".to_owned()]), None);
    }
}
