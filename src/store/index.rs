//! The in-memory index from which listings are served.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{PoisonError, RwLock},
};

use serde::{Deserialize, Serialize};

use super::RecordKey;
use crate::episode::{Id, Owner, Time};

/// The time by which a listing is ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "cli",
    derive(clap::ValueEnum),
    value(rename_all = "snake_case")
)]
#[serde(rename_all = "snake_case")]
pub enum OrderBy {
    /// The time at which a record was created.
    #[default]
    CreateTime,
    /// The time at which a record last changed.
    UpdateTime,
}

/// Selects a page of records. The filters match exactly, and a record must match all of them.
#[derive(Clone, Debug)]
pub struct ListQuery {
    /// The page number, starting at 1. 0 is treated as 1.
    pub page: usize,
    /// The number of rows on a page.
    pub page_size: usize,
    /// The sort key. Ties are broken by id, ascending.
    pub orderby: OrderBy,
    /// Whether the newest records come first.
    pub desc: bool,
    /// The name to match. An empty string disables the filter.
    pub name: String,
    /// The id to match. An empty string disables the filter.
    pub id: String,
    /// The assistant whose sessions are listed.
    pub assistant_id: Option<Id>,
    /// The owner whose records are listed.
    pub owner: Option<Owner>,
}

impl Default for ListQuery {
    fn default() -> Self {
        Self {
            page: 1,
            page_size: 30,
            orderby: OrderBy::default(),
            desc: true,
            name: String::new(),
            id: String::new(),
            assistant_id: None,
            owner: None,
        }
    }
}

/// One page of a listing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page<T> {
    /// The rows on this page.
    pub rows: Vec<T>,
    /// The number of rows that match the filters, on all pages.
    pub total: usize,
}

/// The fields by which a row is filtered and sorted.
pub(super) trait Row: Clone {
    fn id(&self) -> &Id;
    fn owner(&self) -> &Owner;
    fn name(&self) -> &str;
    fn assistant_id(&self) -> Option<&Id>;
    fn get_time(&self, order_by: OrderBy) -> Time;

    fn to_key(&self) -> RecordKey {
        self.owner().to_key(self.id().clone())
    }
}

/// Unordered rows. Every step updates a row and few requests list them, so an update is O(1) and
/// a listing is one scan with a selection.
pub(super) struct Index<T>(RwLock<Rows<T>>);

struct Rows<T> {
    rows: Vec<T>,
    row_indices: HashMap<RecordKey, usize>,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        let (rows, row_indices) = Default::default();
        Self(RwLock::new(Rows { rows, row_indices }))
    }
}

impl<T: Row> Index<T> {
    fn with_rows<R>(&self, read: impl FnOnce(&Rows<T>) -> R) -> R {
        read(&self.0.read().unwrap_or_else(PoisonError::into_inner))
    }

    fn with_rows_mut<R>(&self, write: impl FnOnce(&mut Rows<T>) -> R) -> R {
        write(&mut self.0.write().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn len(&self) -> usize {
        self.with_rows(|table| table.rows.len())
    }

    pub fn get(&self, key: &RecordKey) -> Option<T> {
        self.with_rows(|table| Some(table.rows[*table.row_indices.get(key)?].clone()))
    }

    /// Collects the values that `select` returns for the rows.
    pub fn filter_map_rows<R, C: FromIterator<R>>(&self, select: impl Fn(&T) -> Option<R>) -> C {
        self.with_rows(|table| table.rows.iter().filter_map(select).collect())
    }

    pub fn insert(&self, row: T) {
        self.with_rows_mut(|table| match table.row_indices.entry(row.to_key()) {
            Entry::Occupied(entry) => table.rows[*entry.get()] = row,
            Entry::Vacant(entry) => {
                entry.insert(table.rows.len());
                table.rows.push(row);
            }
        });
    }

    pub fn remove(&self, key: &RecordKey) -> Option<T> {
        self.with_rows_mut(|table| {
            let row_index = table.row_indices.remove(key)?;
            let removed = table.rows.swap_remove(row_index);
            if let Some(moved) = table.rows.get(row_index) {
                table.row_indices.insert(moved.to_key(), row_index);
            }
            Some(removed)
        })
    }

    pub fn list_page(&self, query: &ListQuery) -> Page<T> {
        let (owner, assistant) = (query.owner.as_ref(), query.assistant_id.as_ref());
        let matches_filters = |row: &&T| {
            owner.is_none_or(|owner| row.owner() == owner)
                && (query.id.is_empty() || row.id().as_str() == query.id)
                && (query.name.is_empty() || row.name() == query.name)
                && (assistant.is_none() || row.assistant_id() == assistant)
        };
        let sign = if query.desc { -1.0 } else { 1.0 };
        let compare_rows = |a: &(f64, &T), b: &(f64, &T)| {
            let by_id = || (a.1.id(), a.1.owner()).cmp(&(b.1.id(), b.1.owner()));
            a.0.total_cmp(&b.0).then_with(by_id)
        };
        self.with_rows(|table| {
            let with_sort_key = |row| (sign * T::get_time(row, query.orderby).0, row);
            let mut matching: Vec<_> = table
                .rows
                .iter()
                .filter(matches_filters)
                .map(with_sort_key)
                .collect();
            let total = matching.len();
            let start = query.page.saturating_sub(1).saturating_mul(query.page_size);
            let end = start.saturating_add(query.page_size);
            if end < total {
                matching.select_nth_unstable_by(end, compare_rows);
                matching.truncate(end);
            }
            if (1..matching.len()).contains(&start) {
                matching.select_nth_unstable_by(start, compare_rows);
            }
            let page = matching.get_mut(start..).unwrap_or_default();
            page.sort_unstable_by(compare_rows);
            let rows = page.iter().map(|(_, row)| T::clone(row)).collect();
            Page { rows, total }
        })
    }
}
