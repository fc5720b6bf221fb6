//! Suggests what a misspelt name may have meant.

/// Advice for someone who wrote `wanted` and may have meant one of `known`.
pub fn suggest<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 8;
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(wanted, known.iter().copied()) {
        Some(near) => format!("did you mean {near:?}?"),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > MOST_LISTED => format!("there are {}, such as {:?}", known.len(), &known[..MOST_LISTED]),
        None => format!("use one of {known:?}"),
    }
}

/// The word that `wanted` is most likely a slip for.
pub fn nearest<'a>(wanted: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing takes time with the product of the lengths.
    const LONGEST: usize = 64;
    let wanted = Some(wanted.to_lowercase()).filter(|wanted| wanted.len() <= LONGEST)?;
    let distance = |word: &str| match word.to_lowercase() {
        word if wanted.len() >= 6 && word.starts_with(&wanted) && word != wanted => 2,
        word if word.len().abs_diff(wanted.len()) > 4 => usize::MAX,
        word => strsim::osa_distance(&wanted, &word),
    };
    let (distance, word) = known.map(|word| (distance(word), word)).min()?;
    (distance <= 2 && distance < word.len().div_ceil(2)).then_some(word)
}
