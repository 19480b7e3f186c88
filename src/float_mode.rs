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
    // The compiler takes arithmetic to be free of the mode. Hiding the inputs and the result from
    // it keeps the arithmetic between the two switches.
    std::hint::black_box(std::hint::black_box(work)())
}

/// The MXCSR register.
#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    pub type Word = u32;
    /// Flush to zero, the rounding, the masks of the exceptions, and denormals are zero.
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
        // SAFETY: the word is the register's own, in the default mode or in the caller's.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

/// The FPCR register.
#[cfg(target_arch = "aarch64")]
mod control {
    use std::arch::asm;

    pub type Word = u64;
    /// Every bit is a mode.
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

/// Other processors are taken to be in the default mode.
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
