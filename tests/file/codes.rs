//! Tests of variable-length codes in a file: the code table, and the index of each chunk.

use std::io::Cursor;

use warpbits::ElementType::{U16, U32};
use warpbits::file::{Header, Reader, Writer, smallest_code};
use warpbits::{Codeword, Error, Layout, PrefixCode};

use crate::forge::Forge;
use crate::{counting, file_of};

fn huffman(values: &[u16]) -> Header {
    let field = Layout::unsigned(16).unwrap();
    let code = smallest_code(&warpbits::histogram(values, &field).unwrap()).unwrap();
    Header::new(field.with_prefix_code(code).unwrap(), &[U16]).unwrap()
}

#[test]
fn chunks_come_with_their_index() {
    let values = counting(9000);
    let rice = Header::new("u16/rice12".parse().unwrap(), &[U16]).unwrap();
    for header in [rice, huffman(&values)].map(|header| header.with_chunk_len(5000).unwrap()) {
        let file = file_of(header.clone(), &values);
        let mut reader = Reader::new(Cursor::new(&file)).unwrap();
        assert_eq!(reader.header(), &header);
        let mut copy = Writer::new(Vec::new(), header.clone()).unwrap();
        for count in [5000, 4000] {
            let chunk = reader.read_packed().unwrap().unwrap();
            let index =
                warpbits::build_index::<u16>(&chunk.stream, header.layout(), count).unwrap();
            assert_eq!(chunk.index.as_ref(), Some(&index));
            copy.write_packed(&chunk.stream, count, Some(&index)).unwrap();
        }
        assert!(copy.finish().unwrap() == file);
        assert_eq!(reader.read_range::<u16>(4999..5002).unwrap(), values[4999..5002]);
    }
}

#[test]
fn tables_of_any_size_come_back() {
    for values in
        [vec![], vec![0], vec![u16::MAX], vec![0, 1, 3, 20, 40_000], (0..=u16::MAX).collect()]
    {
        let header = huffman(&values);
        let file = file_of(header.clone(), &values);
        let mut reader = Reader::new(&file[..]).unwrap();
        assert!(reader.header() == &header && reader.read_to_end::<u16>().unwrap() == values);
    }
}

#[test]
fn any_damage_to_a_file_with_a_table_is_an_error() {
    let values = counting(13);
    let file = file_of(huffman(&values).with_chunk_len(5).unwrap(), &values);
    let read = |file: &[u8]| Reader::new(file)?.read_to_end::<u16>();
    assert!((0..file.len()).all(|len| read(&file[..len]).is_err()));
    for bit in 0..8 * file.len() {
        let mut flipped = file.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(read(&flipped).is_err(), "bit {bit}");
    }
}

#[test]
fn long_codes_lose_the_index_and_then_meet_the_limit() {
    let header = Header::new("u32/rice0".parse().unwrap(), &[U32]).unwrap();
    let file = file_of(header.clone(), &[1u32, 70_000]);
    assert_eq!(Reader::new(&file[..]).unwrap().read_packed().unwrap().unwrap().index, None);
    assert_eq!(Reader::new(&file[..]).unwrap().read_to_end::<u32>().unwrap(), [1, 70_000]);

    let mut writer = Writer::new(Vec::new(), header).unwrap();
    writer.write(&[1u32 << 24; 33]).unwrap();
    assert!(writer.finish().unwrap_err().to_string().contains("limit of 64 MiB"));
}

#[test]
fn a_code_that_is_not_canonical_is_refused() {
    let codewords = [Codeword { bits: 1, length: 1 }, Codeword { bits: 0, length: 1 }];
    let layout = Layout::unsigned(1)
        .unwrap()
        .with_prefix_code(PrefixCode::from_codewords(&codewords).unwrap());
    let error = Header::new(layout.unwrap(), &[U16]).unwrap_err();
    assert!(error.to_string().contains("canonical"), "{error}");
    assert!(Header::new("u1/huffman".parse().unwrap(), &[U16]).is_err());
}

#[test]
fn false_tables_and_runs_are_refused() {
    let forge = |code: &str| {
        Forge::new(format!("layout=u8/{code}\norder=lsb\nelements=u16\nchunk=5\n").as_bytes())
    };
    for (file, reason) in [
        (forge("huffman").finish(), "code table is damaged: it is missing"),
        (forge("huffman").section(*b"CODE", &[0xff; 40]).finish(), "not a prefix code"),
        (forge("eg0").section(*b"CODE", &[]).finish(), "section was found instead"),
        (forge("eg0").section(*b"runs", &[0, 0]).chunk(2, 2, &[3]).finish(), "runs do not match"),
        (forge("eg0").chunk(5, 2, &[3]).finish(), "do not take 2 bits"),
    ] {
        let error: Error =
            Reader::new(&file[..]).and_then(|mut reader| reader.read_to_end::<u16>()).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn a_wide_alphabet_costs_under_half_a_bit_above_its_entropy() {
    const COUNT: usize = 500_000;
    let mut random = fastrand::Rng::with_seed(3);
    let mut shuffled: Vec<_> = (0..=u16::MAX).collect();
    random.shuffle(&mut shuffled);
    let zipf = |share: f64| (65_537f64.powf(share) - 1.0) as usize;
    let sources: [(&str, &dyn Fn(f64) -> u16); 5] = [
        ("uniform", &|share| (share * 65_536.0) as u16),
        ("shuffled Laplacian", &|share| {
            shuffled[(-12_000.0 * (1.0 - share).ln()) as usize % 65_536]
        }),
        ("Zipf", &|share| zipf(share) as u16),
        ("shuffled Zipf", &|share| shuffled[zipf(share)]),
        ("scattered", &|share| shuffled[(share * share * 3000.0) as usize]),
    ];
    for (name, symbol) in sources {
        let values: Vec<_> = (0..COUNT).map(|_| symbol(random.f64())).collect();
        let counts = warpbits::histogram(&values, &Layout::unsigned(16).unwrap()).unwrap();
        let shares =
            counts.iter().filter(|&&count| count > 0).map(|&count| count as f64 / COUNT as f64);
        let entropy: f64 = shares.map(|share| -share * share.log2()).sum();
        let excess = 8.0 * file_of(huffman(&values), &values).len() as f64 / COUNT as f64 - entropy;
        println!("{name}: {entropy:.3} + {excess:.3} bits a symbol");
        assert!(excess < 0.5, "{name}: {excess}");
    }
}
