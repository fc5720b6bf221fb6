//! Changes that libFuzzer's own would seldom hit on.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use memchr::memmem;

const EXTREMES: &str = "0 1 2 3 7 -1 255 65536 16777216 2147483648 4294967295 4294967296 9223372036854775807 \
                        18446744073709551615 1e-45 1e-320 1e-9 1e7 -1e7 1e19 3e38 -3e38 1e39 1e308 -1e308 null [] {}";

/// Mutates the first `size` bytes of `data`, and gives their new size, which is at most `most`.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let mutated = if random.bool() { with_extreme(&data[..size], &mut random) } else { None };
    let mutated = mutated.unwrap_or_else(|| with_other_head(&data[..size], &mut random));
    let size = mutated.len().min(most);
    data[..size].copy_from_slice(&mutated[..size]);
    size
}

/// Headers are a small part of a file, and most of what there is to parse.
fn with_other_head(input: &[u8], random: &mut Rng) -> Vec<u8> {
    let (head, tail) = input.split_at([128, 1024, 6144, input.len()][random.usize(..4)].min(input.len()));
    let mut room = [head, &[0; 64]].concat();
    let size = fuzzer_mutate(&mut room, head.len(), head.len() + 64);
    [&room[..size], tail].concat()
}

/// Replaces a number that is written as text.
fn with_extreme(input: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let is_numeral = |byte: &u8| b"0123456789.-e".contains(byte);
    let text = input.iter().skip(64).position(|&byte| byte == 0).map_or(input, |end| &input[..64 + end]);
    let starts = (1..text.len()).filter(|&at| b" :[,(".contains(&text[at - 1]) && b"0123456789-".contains(&text[at]));
    let start = random.choice(Vec::from_iter(starts))?;
    let old = input[start..].iter().take_while(|byte| is_numeral(byte)).count();
    let extreme = random.choice(Vec::from_iter(EXTREMES.split(' ')))?;
    // A GLB states its length and that of its JSON, which must stay a multiple of four.
    let growth = extreme.len().saturating_sub(old).next_multiple_of(4);
    let padded = format!("{extreme:0$}", old + growth);
    let mut output = [&input[..start], padded.as_bytes(), &input[start + old..]].concat();
    if let Some(glb) = memmem::find(input, b"\nglTF").filter(|&at| at + 17 < start) {
        for length in output[glb + 9..][..8].as_chunks_mut().0 {
            *length = u32::from_le_bytes(*length).wrapping_add(growth as u32).to_le_bytes();
        }
    }
    Some(output)
}
