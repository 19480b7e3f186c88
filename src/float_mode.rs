//! Doing float arithmetic in the default mode, whatever mode the calling thread is in.
//!
//! A thread can be set to flush subnormals to zero, or to round another way. PyTorch has a switch
//! for the first, and loading a library that was linked with `-ffast-math` can turn it on. The
//! formats are defined in the default mode, so every public call that computes with floats runs
//! through [`in_default_mode`].

/// Runs `work` in the default float mode, and then restores the thread's own.
#[inline(always)]
pub(crate) fn in_default_mode<R>(work: impl FnOnce() -> R) -> R {
    let own = control::read();
    if own & control::MODE_BITS == control::DEFAULT { work() } else { switch_for(own, work) }
}

/// Switches from the mode `own` to the default one while `work` runs, and switches back even if it
/// panics.
#[cold]
#[inline(never)]
fn switch_for<R>(own: control::Word, work: impl FnOnce() -> R) -> R {
    struct Restore(control::Word);
    impl Drop for Restore {
        fn drop(&mut self) {
            control::write(self.0);
        }
    }
    let _restore = Restore(own);
    control::write(own & !control::MODE_BITS | control::DEFAULT);
    // The compiler assumes that arithmetic does not depend on the mode, so it could move some
    // across a switch. Hiding the inputs and the result from it prevents that.
    std::hint::black_box(std::hint::black_box(work)())
}

/// Access to x86-64's float control register, MXCSR.
#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    pub type Word = u32;
    /// The bits for flush-to-zero, the rounding mode, the exception masks and denormals-are-zero.
    pub const MODE_BITS: Word = 0xffc0;
    pub const DEFAULT: Word = 0x1f80;

    #[inline(always)]
    pub fn read() -> Word {
        let mut word = 0;
        // SAFETY: the instruction stores four bytes, and `word` has four.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
        word
    }

    pub fn write(word: Word) {
        // SAFETY: the word was read from this register, with its mode either kept or made the
        // default.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

/// Access to AArch64's float control register, FPCR.
#[cfg(target_arch = "aarch64")]
mod control {
    use std::arch::asm;

    pub type Word = u64;
    /// Every bit of the register is part of the mode.
    pub const MODE_BITS: Word = !0;
    pub const DEFAULT: Word = 0;

    #[inline(always)]
    pub fn read() -> Word {
        let word;
        // SAFETY: any program may read this register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nomem, nostack, preserves_flags)) };
        word
    }

    pub fn write(word: Word) {
        // SAFETY: the word is the default mode or the caller's.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack)) };
    }
}

/// On other processors the thread is assumed to be in the default mode.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod control {
    pub type Word = u32;
    pub const MODE_BITS: Word = 0;
    pub const DEFAULT: Word = 0;

    pub fn read() -> Word {
        DEFAULT
    }

    pub fn write(_: Word) {}
}
