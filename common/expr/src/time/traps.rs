//! Pattern letters that are valid, but seldom what was meant.

use super::pattern::{Field, Pattern};

impl Pattern<'_> {
    /// Says what is likely wrong, and gives the mended pattern.
    pub fn trap(&self) -> Option<String> {
        let fields: Vec<Field> = self.fields().collect();
        let is_among = |index: usize, letters: &str| {
            fields.get(index).is_some_and(|field| letters.contains(field.letter))
        };
        let (mut mended, mut reasons) = (self.source.to_owned(), Vec::new());
        for (index, Field { letter, width, at }) in fields.iter().copied().enumerate() {
            let follows = |letters| index > 0 && is_among(index - 1, letters);
            let precedes = |letters| is_among(index + 1, letters);
            let (meant, reason) = match letter {
                'Y' if !self.has_any("w") => ("y", "`Y` is the week's year, which differs around New Year"),
                'D' if self.has_any("M") || follows("m") => ("d", "`D` is the day of the year"),
                'm' if !follows("HhKk") && (follows("yY") || precedes("dDyY")) => ("M", "`m` is the minute"),
                'M' if width == 2 && follows("HhKk") && !precedes("dDyY") => ("m", "`M` is the month"),
                'h' if !self.has_any("a") => ("H", "`h` is the hour from 1 to 12"),
                'S' if width == 2 && follows("mM") && !self.has_any("s") => {
                    ("s", "`S` is a part of a second")
                }
                _ => continue,
            };
            mended.replace_range(at..at + width, &meant.repeat(width));
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        (!reasons.is_empty()).then(|| format!("{}; did you mean `{mended}`?", reasons.join(", and ")))
    }
}
