//! `Clone` whose `clone_from` keeps each field's memory. The derived one allocates afresh.

#[doc(hidden)]
#[macro_export]
macro_rules! clone_fields {
    ($name:ident { $($field:ident),* }) => {
        impl Clone for $name {
            fn clone(&self) -> $name {
                $name { $($field: Clone::clone(&self.$field)),* }
            }

            fn clone_from(&mut self, original: &$name) {
                $(Clone::clone_from(&mut self.$field, &original.$field);)*
            }
        }
    };
}
