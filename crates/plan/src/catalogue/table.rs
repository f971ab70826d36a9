//! Tables with ids. Each file fills rows of its own, so files compile side by side and no id has to move.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// Names one `T` of the catalogue that it came from.
pub struct Id<T> {
    file: u32,
    index: u32,
    kind: PhantomData<fn() -> T>,
}

/// One `V` for each `T`. The engine keeps its run-time state in such tables, beside the catalogue's own.
pub struct Table<T, V = T> {
    files: Vec<Vec<V>>,
    kind: PhantomData<fn() -> T>,
}

/// One file's part of a table, while that file is compiled.
pub(crate) struct Rows<T, V = T> {
    file: u32,
    rows: Vec<V>,
    kind: PhantomData<fn() -> T>,
}

impl<T> Id<T> {
    fn new(file: usize, index: usize) -> Self {
        Id { file: file as u32, index: index as u32, kind: PhantomData }
    }
}

impl<T, V> Table<T, V> {
    pub fn iter(&self) -> impl Iterator<Item = (Id<T>, &V)> {
        let files = self.files.iter().enumerate();
        files.flat_map(|(file, rows)| rows.iter().enumerate().map(move |(index, row)| (Id::new(file, index), row)))
    }

    /// A table with the same ids.
    pub fn map<W>(&self, mut make: impl FnMut(&V) -> W) -> Table<T, W> {
        Table { files: self.files.iter().map(|rows| rows.iter().map(&mut make).collect()).collect(), kind: PhantomData }
    }

    /// Files are added in the order of their numbers.
    pub(crate) fn add(&mut self, mut rows: Rows<T, V>) {
        rows.rows.shrink_to_fit();
        self.files.push(rows.rows);
    }
}

impl<T, V> Rows<T, V> {
    pub fn new(file: usize) -> Self {
        Rows { file: file as u32, rows: Vec::new(), kind: PhantomData }
    }

    /// The id that the next row will get.
    pub fn next_id(&self) -> Id<T> {
        Id::new(self.file as usize, self.rows.len())
    }

    pub fn push(&mut self, row: V) -> Id<T> {
        let id = self.next_id();
        self.rows.push(row);
        id
    }

    pub fn iter(&self) -> impl Iterator<Item = &V> {
        self.rows.iter()
    }
}

impl<T, V> Index<Id<T>> for Table<T, V> {
    type Output = V;

    fn index(&self, id: Id<T>) -> &V {
        &self.files[id.file as usize][id.index as usize]
    }
}

impl<T, V> Index<Id<T>> for Rows<T, V> {
    type Output = V;

    fn index(&self, id: Id<T>) -> &V {
        &self.rows[id.index as usize]
    }
}

impl<T, V> IndexMut<Id<T>> for Rows<T, V> {
    fn index_mut(&mut self, id: Id<T>) -> &mut V {
        &mut self.rows[id.index as usize]
    }
}

// Deriving these would demand them of `T`, which is only a label.

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.file, self.index) == (other.file, other.index)
    }
}

impl<T> Eq for Id<T> {}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.file, self.index).hash(state);
    }
}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}.{}", self.file, self.index)
    }
}

impl<T, V> Default for Table<T, V> {
    fn default() -> Self {
        Table { files: Vec::new(), kind: PhantomData }
    }
}

impl<T, V: PartialEq> PartialEq for Table<T, V> {
    fn eq(&self, other: &Self) -> bool {
        self.files == other.files
    }
}

impl<T, V: fmt::Debug> fmt::Debug for Table<T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
