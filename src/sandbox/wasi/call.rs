//! A host call's access to the calling guest.

use wiggle::{GuestMemory, GuestPtr, GuestType};

use super::clock::Clock;
use super::error::WasiResult;
use super::host::Host;
use crate::sandbox::halt::Halt;

/// The context of one host call: the calling guest's host state and memory.
pub(super) struct Call<'a> {
    pub host: &'a mut Host,
    pub memory: Memory<'a>,
}

/// A guest's linear memory. Every access is bounds-checked.
pub(super) struct Memory<'a>(pub &'a mut [u8]);

impl Memory<'_> {
    pub fn read<T: GuestType>(&mut self, address: u32) -> WasiResult<T> {
        Ok(GuestMemory::Unshared(self.0).read(GuestPtr::new(address))?)
    }

    /// Reads the element `index` of the array at `address`.
    pub fn read_element<T: GuestType>(&mut self, address: u32, index: u32) -> WasiResult<T> {
        self.read(GuestPtr::<T>::new(address).add(index)?.offset())
    }

    pub fn write<T: GuestType>(&mut self, address: u32, value: T) -> WasiResult {
        self.write_element(address, 0, value)
    }

    pub fn write_element<T: GuestType>(
        &mut self,
        address: u32,
        index: u32,
        value: T,
    ) -> WasiResult {
        Ok(GuestMemory::Unshared(self.0).write(GuestPtr::new(address).add(index)?, value)?)
    }

    pub fn get_slice(&mut self, address: u32, length: u32) -> WasiResult<&mut [u8]> {
        let range = address as usize..address as usize + length as usize;
        Ok(self.0.get_mut(range).ok_or(Halt::InvalidPointer)?)
    }

    /// Returns `length` bytes at `address`, and charges `clock` for copying them.
    pub fn get_charged_slice(
        &mut self,
        address: u32,
        length: u32,
        clock: &mut Clock,
    ) -> WasiResult<&mut [u8]> {
        let bytes = self.get_slice(address, length)?;
        clock.charge_bytes(length.into())?;
        Ok(bytes)
    }
}
