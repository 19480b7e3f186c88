//! Builds a pcap file that holds one uplink U-plane packet, over eCPRI and Ethernet.

use warpbits::{BitWriter, Order, Result};

pub fn of_packet(payload: &[u8], block_count: usize) -> Result<Vec<u8>> {
    let ethernet = [(0x0200_0000_0001, 48), (0x0200_0000_0002, 48), (0xaefe, 16)];
    // Revision 1, IQ data, the size of what follows, the antenna, and a last fragment.
    let ecpri =
        [(1, 4), (0, 4), (0, 8), (payload.len() as u64 + 12, 16), (0, 16), (0, 8), (0x80, 8)];
    // Uplink, version 1, no filter, and the first symbol of the first frame.
    let timing = [(0, 1), (1, 3), (0, 4), (0, 24)];
    // Section 1, from resource block 0.
    let section = [(1, 12), (0, 2), (0, 10), (block_count as u64, 8)];
    let headers = fields(Order::Msb, &[&ethernet[..], &ecpri, &timing, &section].concat())?;

    let len = (headers.len() + payload.len()) as u64;
    let file = [(0xa1b2_c3d4, 32), (2, 16), (4, 16), (0, 64), (65535, 32), (1, 32)];
    let record = [(0, 64), (len, 32), (len, 32)];
    Ok([&fields(Order::Lsb, &[&file[..], &record].concat())?, &headers, payload].concat())
}

fn fields(order: Order, fields: &[(u64, u32)]) -> Result<Vec<u8>> {
    let mut writer = BitWriter::new(order);
    fields.iter().try_for_each(|&(value, width)| writer.put(value, width))?;
    Ok(writer.finish().into_bytes())
}
