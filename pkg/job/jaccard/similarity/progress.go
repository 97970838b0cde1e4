package similarity

import (
	"fmt"
	"sync"
)

// Progress tracks the phase of a job for another goroutine. The zero value is ready to use, and nil tracks nothing.
type Progress struct {
	mutex                sync.Mutex
	phase                string
	doneCount, taskCount int
}

// StartPhase starts a phase of taskCount equal tasks, which is 0 if their number is unknown.
func (p *Progress) StartPhase(phase string, taskCount int) {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.phase, p.doneCount, p.taskCount = phase, 0, taskCount
}

// FinishTask counts a task of the current phase.
func (p *Progress) FinishTask() {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.doneCount++
}

func (p *Progress) String() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.taskCount == 0 {
		return p.phase
	}
	return fmt.Sprintf("%s (%d%%)", p.phase, 100*p.doneCount/p.taskCount)
}
