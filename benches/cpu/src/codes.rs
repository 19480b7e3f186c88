//! Benchmarks variable-length codes on numbers with a geometric distribution, like that of a
//! predictor's residuals.

use warpbits::{Layout, Order, PrefixCode};

use crate::bench::{Bench, LARGE, Result, rate};

pub fn run(bench: &mut Bench) -> Result<()> {
    let columns = ["code", "pack lsb", "pack msb", "unpack lsb", "unpack msb"];
    bench.table("16 Mi values of u32, in G values/s", &columns);
    let mut rng = fastrand::Rng::with_seed(3);
    let values: Vec<u32> = (0..LARGE).map(|_| (-20.0 * (1.0 - rng.f64()).ln()) as u32).collect();
    let field = Layout::unsigned(10)?;
    let code = PrefixCode::from_counts(&warpbits::histogram(&values, &field)?, 16)?;
    for layout in [field.with_prefix_code(code)?, "u32/rice4".parse()?, "u32/eg3".parse()?] {
        let [lsb, msb] = [Order::Lsb, Order::Msb].map(|order| {
            let layout = layout.clone().with_order(order);
            bench.both_ways(&format!("codes/{layout}/{order}"), &values, (&layout).into())
        });
        let (lsb, msb) = (lsb?, msb?);
        bench.row(
            &format!("`{layout}`"),
            &[lsb[0], msb[0], lsb[1], msb[1]].map(|time| rate(LARGE, time)),
        );
    }
    Ok(())
}
