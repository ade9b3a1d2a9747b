package media

import "math"

const (
	// lobes is the filter's reach to either side, in periods of the slower rate.
	lobes = 24
	// stepsPerLobe is the resolution of the filter's table.
	stepsPerLobe = 512
	// passband leaves the filter room to fall off below half the slower rate.
	passband = 0.96
)

func resampledFrames(frames int64, from, to int) int64 {
	return (frames*int64(to) + int64(from) - 1) / int64(from)
}

// resampled interpolates with a windowed sinc, which also removes what the new rate cannot hold.
func (s Sound) resampled(rate int) Sound {
	frames := len(s.Samples) / s.Channels
	outFrames := int(resampledFrames(int64(frames), s.Rate, rate))
	out := Sound{rate, s.Channels, make([]float32, outFrames*s.Channels)}
	filter := lowPassTable()
	cutoff := passband * min(1, float64(rate)/float64(s.Rate))
	reach := lobes / cutoff
	for frame := range outFrames {
		centre := float64(frame) * float64(s.Rate) / float64(rate)
		sums := out.Samples[frame*s.Channels:][:s.Channels]
		for tap := max(int(math.Ceil(centre-reach)), 0); tap <= min(int(centre+reach), frames-1); tap++ {
			step, fraction := math.Modf(math.Abs(float64(tap)-centre) * cutoff * stepsPerLobe)
			near, far := filter[int(step)], filter[int(step)+1]
			weight := float32(cutoff * (near + (far-near)*fraction))
			for c := range sums {
				sums[c] += weight * s.Samples[tap*s.Channels+c]
			}
		}
	}
	return out
}

// lowPassTable returns one side of a sinc under a Blackman window, followed by zeros.
func lowPassTable() []float64 {
	table := make([]float64, lobes*stepsPerLobe+2)
	table[0] = 1
	for i := 1; i < lobes*stepsPerLobe; i++ {
		x := math.Pi * float64(i) / stepsPerLobe
		table[i] = math.Sin(x) / x * (0.42 + 0.5*math.Cos(x/lobes) + 0.08*math.Cos(2*x/lobes))
	}
	return table
}
