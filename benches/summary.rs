//! The chief ratios, as a table and as the manual's chart.

use crate::{Bench, source};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::error::Error;

const ROW_HEIGHT: u32 = 34;
const LABEL_WIDTH: u32 = 430;
const BAR: RGBColor = RGBColor(0x3B, 0x6E, 0xA5);

pub struct Headline {
    work: String,
    peer: &'static str,
    ratio: f64,
    goal: f64,
}

impl Bench {
    pub fn headline(&self, work: &str, peer: &'static str, ratio: f64, goal: f64) {
        self.headlines.borrow_mut().push(Headline { work: work.into(), peer, ratio, goal });
    }

    /// Only a whole run draws the chart.
    pub fn summarize(&self) {
        let headlines = self.headlines.borrow();
        println!("\n| Work | Peer | Smelt's time over the peer's | Goal |\n|---|---|---|---|");
        for Headline { work, peer, ratio, goal } in &*headlines {
            println!("| {work} | {peer} | {ratio:.2} | {goal:.2} |");
        }
        if self.words.is_empty() {
            draw(&headlines).expect("the chart can be written");
        }
    }
}

fn draw(headlines: &[Headline]) -> Result<(), Box<dyn Error>> {
    let (path, rows) = (source("../docs/performance.svg"), headlines.len() as f64);
    let page = SVGBackend::new(&path, (900, ROW_HEIGHT * (headlines.len() as u32 + 2))).into_drawing_area();
    page.fill(&WHITE)?;
    let widest = headlines.iter().map(|row| row.ratio.max(row.goal)).fold(1.0, f64::max) + 0.15;
    let mut frame = ChartBuilder::on(&page);
    frame.margin(10).margin_left(LABEL_WIDTH).x_label_area_size(45);
    let mut chart = frame.build_cartesian_2d(0.0..widest, 0.0..rows)?;
    let font = TextStyle::from(("sans-serif", 16));
    let legend = "CPU time over the peer's. Shorter is faster; a tick marks the goal.";
    chart.configure_mesh().disable_mesh().label_style(font.clone()).x_desc(legend).draw()?;
    let area = chart.plotting_area();
    area.draw(&PathElement::new([(1.0, 0.0), (1.0, rows)], BLACK.mix(0.25)))?;
    for (index, Headline { work, peer, ratio, goal }) in headlines.iter().enumerate() {
        let middle = rows - index as f64 - 0.5;
        let label = |text: String, at: f64, gap: i32, side: HPos| {
            area.draw(
                &(EmptyElement::at((at, middle)) + Text::new(text, (gap, 0), font.pos(Pos::new(side, VPos::Center)))),
            )
        };
        area.draw(&Rectangle::new([(0.0, middle + 0.3), (*ratio, middle - 0.3)], BAR.filled()))?;
        area.draw(&PathElement::new([(*goal, middle + 0.42), (*goal, middle - 0.42)], BLACK.stroke_width(2)))?;
        label(format!("{}, against {peer}", work.replace('`', "")), 0.0, -8, HPos::Right)?;
        label(format!("{ratio:.2}"), ratio.max(*goal), 8, HPos::Left)?;
    }
    Ok(page.present()?)
}
