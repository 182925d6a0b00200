//! Putting rows in the order of their ids.

use crate::Id;

/// With more numbers than this between one id and the next, on average, sorting is quicker.
const MAX_SPREAD: u64 = 128;

/// With at most this many, each number can have a place of its own.
const DENSE_SPREAD: u64 = 4;

/// The rows, by rising `Id`.
pub(crate) fn rows_by_id(ids: &[Id]) -> Vec<u32> {
    let numbers = || ids.iter().map(|id| id.get());
    let mut rows: Vec<u32> = (0..ids.len() as u32).collect();
    if numbers().is_sorted() {
        return rows;
    }
    let (least, most) = numbers().fold((u64::MAX, 0), |(a, b), id| (a.min(id), b.max(id)));
    if (most - least) / MAX_SPREAD > ids.len() as u64 {
        rows.sort_unstable_by_key(|&row| ids[row as usize]);
        return rows;
    }
    if (most - least) / DENSE_SPREAD < ids.len() as u64 {
        let mut places = vec![0u32; (most - least) as usize + 1];
        numbers().zip(1..).for_each(|(id, row)| places[(id - least) as usize] = row);
        // Each is written always and kept sometimes, since which ids are left is as good as random.
        let mut count = 0;
        for row in places {
            rows[count] = row.wrapping_sub(1);
            count += usize::from(row != 0);
        }
        return rows;
    }
    // With a bit for each id, a row's rank is the number of bits before its own.
    let place = |id: u64| (((id - least) / 64) as usize, 1u64 << ((id - least) % 64));
    let mut words = vec![(0u64, 0u32); place(most).0 + 1];
    numbers().map(place).for_each(|(word, bit)| words[word].0 |= bit);
    let mut count = 0;
    for (bits, before) in &mut words {
        *before = count;
        count += bits.count_ones();
    }
    for ((word, bit), row) in numbers().map(place).zip(0..) {
        let (bits, before) = words[word];
        rows[(before + (bits & (bit - 1)).count_ones()) as usize] = row;
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::rows_by_id;
    use crate::{Draws, Id, Random};

    #[test]
    fn close_and_scattered_ids_come_in_order() {
        let mut draws = Draws::seeded(1);
        for (count, gap) in
            [(0, 1), (1, 1), (65, 1), (999, 5), (999, 40), (999, 250), (50, u32::MAX)]
        {
            let mut id = u64::MAX;
            let next = |_| {
                id -= u64::from(1 + draws.below(gap));
                Id::new(id + 1).unwrap()
            };
            let mut ids: Vec<Id> = (0..count).map(next).collect();
            draws.shuffle(&mut ids);
            let mut sorted: Vec<u32> = (0..count).collect();
            sorted.sort_by_key(|&row| ids[row as usize]);
            assert_eq!(rows_by_id(&ids), sorted);
        }
    }
}
