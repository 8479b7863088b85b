//! A simulation's state as a struct, whose fields are saved in a [`State`] under stable names.

use std::borrow::Cow;

use bytemuck::Pod;

use super::state::State;

/// The type of a field in a [`state_struct!`]. Its elements are made of whole 32-bit words.
pub trait StateField<'a> {
    fn read(state: &'a State, name: &str) -> Self;
    fn write(self, state: State, name: &str) -> State;
}

/// An array that is borrowed from the state. Its elements must not need an alignment over four bytes.
impl<'a, T: Pod> StateField<'a> for &'a [T] {
    fn read(state: &'a State, name: &str) -> Self {
        const { assert!(align_of::<T>() <= align_of::<u32>(), "use Cow for an array of this type") };
        state.array(name)
    }

    fn write(self, state: State, name: &str) -> State {
        state.with(name, self)
    }
}

/// An array that is copied only where it must be. Reading borrows, unless the elements need more alignment than a
/// word has, as `f64` does. Writing an owned array of such words moves it into the state.
impl<'a, T: Pod> StateField<'a> for Cow<'a, [T]> {
    fn read(state: &'a State, name: &str) -> Self {
        let words = state.array::<u32>(name);
        match bytemuck::try_cast_slice(words) {
            Ok(values) => Cow::Borrowed(values),
            Err(_) => Cow::Owned(bytemuck::pod_collect_to_vec(words)),
        }
    }

    fn write(self, mut state: State, name: &str) -> State {
        let Cow::Owned(values) = self else { return state.with(name, &self) };
        let words = match bytemuck::try_cast_vec(values) {
            Ok(words) => words,
            Err((_, values)) => bytemuck::cast_slice(&values).to_vec(),
        };
        state.arrays.insert(name.to_owned(), words);
        state
    }
}

/// A field that some states lack.
impl<'a, F: StateField<'a>> StateField<'a> for Option<F> {
    fn read(state: &'a State, name: &str) -> Self {
        state.arrays.contains_key(name).then(|| F::read(state, name))
    }

    fn write(self, state: State, name: &str) -> State {
        match self {
            Some(field) => field.write(state, name),
            None => state,
        }
    }
}

/// A field that is one value rather than an array.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scalar<T>(pub T);

impl<T: Pod> StateField<'_> for Scalar<T> {
    fn read(state: &State, name: &str) -> Self {
        let bytes = state.array::<u8>(name).get(..size_of::<T>());
        Self(bytes.map_or_else(T::zeroed, bytemuck::pod_read_unaligned))
    }

    fn write(self, state: State, name: &str) -> State {
        state.with(name, &[self.0])
    }
}

/// Declares a struct of [`StateField`]s, each with the name that checkpoints store it under. Never change a name.
///
/// `of(&state)` reads the struct, and `add_to(State::new(step, time))` gives the state that holds it.
///
/// ```text
/// state_struct! {
///     pub struct WaterState<'a> {
///         pub particles: &'a [Particle] = "particles",
///         pub phase: Scalar<u32> = "phase",
///     }
/// }
/// ```
macro_rules! state_struct {
    (
        $(#[$doc:meta])* $visibility:vis struct $name:ident<$life:lifetime> {
            $($(#[$field_doc:meta])* $field_visibility:vis $field:ident: $type:ty = $stored_name:expr),+ $(,)?
        }
    ) => {
        $(#[$doc])*
        $visibility struct $name<$life> {
            $($(#[$field_doc])* $field_visibility $field: $type),+
        }

        impl<$life> $name<$life> {
            /// Reads the fields from `state`.
            $visibility fn of(state: &$life $crate::model::State) -> Self {
                Self { $($field: $crate::model::StateField::read(state, $stored_name)),+ }
            }

            /// Gives `state` with these fields added to its arrays.
            $visibility fn add_to(self, state: $crate::model::State) -> $crate::model::State {
                $(let state = $crate::model::StateField::write(self.$field, state, $stored_name);)+
                state
            }
        }
    };
}
pub(crate) use state_struct;

#[cfg(test)]
mod tests {
    use super::*;

    state_struct! {
        #[derive(Clone)]
        struct Sample<'a> {
            heights: &'a [f32] = "h",
            energies: Cow<'a, [f64]> = "e",
            ticks: Scalar<u64> = "ticks",
            mask: Option<&'a [u32]> = "mask",
        }
    }

    #[test]
    fn a_struct_is_stored_under_its_names_and_reads_back_the_same() {
        let sample = Sample { heights: &[1.0], energies: vec![0.1, 0.2].into(), ticks: Scalar(1 << 32), mask: None };
        let state = sample.add_to(State::new(0, 0.0));
        assert_eq!(Vec::from_iter(state.arrays.keys()), ["e", "h", "ticks"]);
        assert_eq!(state.arrays["ticks"], [0, 1]);

        let read = Sample::of(&state);
        assert_eq!(read.heights, [1.0]);
        assert_eq!(*read.energies, [0.1, 0.2]);
        assert_eq!(read.ticks.0, 1 << 32);
        assert_eq!(read.mask, None);
    }
}
