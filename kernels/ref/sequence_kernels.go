package ref

import (
	"github.com/tfl-go/tfl/kernels/internal/detection"
	"github.com/tfl-go/tfl/kernels/internal/registry"
	"github.com/tfl-go/tfl/op"
)

func addSequenceKernels(r *registry.Table) {
	for _, code := range []op.Code{
		op.CodeRNN, op.CodeUnidirectionalSequenceRNN, op.CodeBidirectionalSequenceRNN,
		op.CodeLSTM, op.CodeUnidirectionalSequenceLSTM, op.CodeBidirectionalSequenceLSTM,
	} {
		r.Add(code, stateless(unlessEmpty(recurrent)))
	}
	r.Add(op.CodeSVDF, stateless(unlessEmpty(prepareSVDF)))
	r.Add(op.CodeNonMaxSuppressionV4, stateless(nonMaxSuppression))
	r.Add(op.CodeNonMaxSuppressionV5, stateless(nonMaxSuppression))
	r.AddCustom(detection.Operator, detection.Kernel(detection.Peaks[uint8]))
	r.AddCustom("AudioSpectrogram", audioSpectrogram)
	r.AddCustom("Mfcc", mfcc)
}
