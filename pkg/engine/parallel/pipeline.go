package parallel

import (
	"io"
	"sync"
	"sync/atomic"
)

// A Pipeline is a Pool that is fed by its caller: it transforms submitted blocks in the background, and writes the
// results in order. After the first error, in block order, it writes nothing more. Its methods must not overlap.
//
// Memory: that of the Pool, and Pool.Jobs+1 blocks.
type Pipeline struct {
	pool      Pool
	out       io.Writer
	transform func(task *Task, block []byte) error

	queue        chan []byte // nil until the first Submit
	freeBlocks   chan []byte
	pending      sync.WaitGroup // the blocks whose results are not yet written
	pendingCount atomic.Int64
	err          atomic.Pointer[error]
}

// NewPipeline returns a Pipeline that calls transform concurrently. If transform fails, its task's output is still
// written. No goroutine starts before the first Submit.
func NewPipeline(pool Pool, transform func(task *Task, block []byte) error) *Pipeline {
	p := &Pipeline{pool: pool, out: pool.Out, transform: transform, freeBlocks: make(chan []byte, pool.Jobs+1)}
	p.pool.Out = pipelineOutput{p}
	for range cap(p.freeBlocks) {
		p.freeBlocks <- nil
	}
	return p
}

// AcquireBlock waits for an empty block, which the caller appends to and passes to Submit.
func (p *Pipeline) AcquireBlock() []byte { return (<-p.freeBlocks)[:0] }

// Submit takes ownership of block. It returns the error of an earlier block, if that is known by now.
func (p *Pipeline) Submit(block []byte) error {
	if p.queue == nil {
		p.queue = make(chan []byte, cap(p.freeBlocks))
		go p.pool.Run(p.newWorker) //nolint:errcheck // errors bypass the pool, which an idle Claim keeps from stopping
	}
	p.pending.Add(1)
	p.pendingCount.Add(1)
	p.queue <- block
	return p.getError()
}

// IsIdle reports whether Wait would return at once.
func (p *Pipeline) IsIdle() bool { return p.pendingCount.Load() == 0 }

// Wait blocks until the results of all submitted blocks are written. The caller may then write to the output itself.
func (p *Pipeline) Wait() error {
	p.pending.Wait()
	return p.getError()
}

// Close calls Wait, and ends the goroutines.
func (p *Pipeline) Close() error {
	if p.queue != nil {
		close(p.queue)
	}
	return p.Wait()
}

func (p *Pipeline) newWorker() Worker {
	var block []byte
	claim := func() (isOpen bool, _ error) {
		block, isOpen = <-p.queue
		return isOpen, nil
	}
	process := func(task *Task) error {
		err := p.transform(task, block)
		p.freeBlocks <- block
		task.DeferInSequence(func() error {
			p.recordError(err)
			p.pendingCount.Add(-1)
			p.pending.Done()
			return nil
		})
		return nil
	}
	return Worker{Claim: claim, Process: process}
}

func (p *Pipeline) recordError(err error) {
	if err != nil {
		p.err.CompareAndSwap(nil, &err)
	}
}

func (p *Pipeline) getError() error {
	if err := p.err.Load(); err != nil {
		return *err
	}
	return nil
}

// pipelineOutput is the Out of a Pipeline's pool.
type pipelineOutput struct{ pipeline *Pipeline }

func (o pipelineOutput) Write(data []byte) (int, error) {
	if o.pipeline.getError() == nil {
		_, err := o.pipeline.out.Write(data)
		o.pipeline.recordError(err)
	}
	return len(data), nil
}
