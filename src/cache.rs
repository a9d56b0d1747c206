//! A cache of bounded size, which starts afresh when it is full.

use std::collections::HashMap;
use std::hash::Hash;

pub struct BoundedCache<K, V, const CAPACITY: usize = { 1 << 20 }> {
    entries: HashMap<K, V>,
    bytes: usize,
}

impl<K, V, const CAPACITY: usize> Default for BoundedCache<K, V, CAPACITY> {
    fn default() -> Self {
        BoundedCache { entries: HashMap::new(), bytes: 0 }
    }
}

impl<K: Eq + Hash, V: Clone, const CAPACITY: usize> BoundedCache<K, V, CAPACITY> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.entries.get(key).cloned()
    }

    pub fn forget(&mut self, key: &K) {
        self.entries.remove(key);
    }

    pub fn keep(&mut self, key: K, value: &V, bytes: usize) {
        const OVERHEAD: usize = 256;
        let replaces = self.entries.remove(&key).is_some();
        if bytes > CAPACITY / 2 {
            return;
        }
        if !replaces {
            self.bytes += bytes + OVERHEAD;
        }
        if self.bytes > CAPACITY {
            *self = BoundedCache { entries: HashMap::new(), bytes: bytes + OVERHEAD };
        }
        self.entries.insert(key, value.clone());
    }
}
