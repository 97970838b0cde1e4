package join

import (
	"errors"

	"mrkit/pkg/cli"
	"mrkit/pkg/job/join"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

type mapStage struct {
	Side       string   `enum:",left,right" default:"" placeholder:"left|right" help:"The side to which all the input belongs."`
	RightInput string   `xor:"side" placeholder:"PATH" help:"In a Streaming job: the -input that is RIGHT. Any other is LEFT."`
	Files      []string `arg:"" optional:"" name:"file" help:"LEFT and RIGHT, or the files of one side (default: stdin)."`
}

func (m *mapStage) Run(t *Tool, env *cli.Env) error {
	leftFiles, rightFiles, err := m.assignFiles()
	if err != nil {
		return cli.NewUsageError(err)
	}
	options, out, err := t.prepareJoin(env, leftFiles, rightFiles)
	if err != nil {
		return err
	}
	if err := out.DeclareIntermediate(); err != nil {
		return err
	}
	return runJoiner(env, options, func(joiner *join.Joiner) error { return joiner.Map(out) })
}

func (m *mapStage) assignFiles() (leftFiles, rightFiles []string, err error) {
	isRight := m.Side == "right"
	switch {
	case m.RightInput != "" && m.Side != "":
		return nil, nil, errors.New("--side and --right-input both name the side; give one")
	case m.RightInput != "":
		isRight, err = join.IsRightMapper(m.RightInput)
	case m.Side == "" && len(m.Files) == 2:
		return m.Files[:1], m.Files[1:], nil
	case m.Side == "":
		err = errors.New("map needs to know the side; give it LEFT and RIGHT, or --side, or --right-input")
	}
	files := m.Files
	if files == nil {
		files = []string{"-"}
	}
	if isRight {
		return nil, files, err
	}
	return files, nil, err
}

type reduceStage struct {
	Files []string `arg:"" optional:"" name:"file" help:"The sorted output of map (default: stdin)."`
}

func (r *reduceStage) Run(t *Tool, env *cli.Env) error {
	if (t.Left || t.Full) && t.RightFlags.Width == 0 || t.Full && t.LeftFlags.Width == 0 {
		return cli.NewUsageError(errors.New("a reducer may see no row of a side, so it needs the width to pad to: " +
			"--left needs --right-width, and --full needs --left-width too"))
	}
	if _, err := record.NewHeader(nil).ResolveKeyFields(t.getKeyFieldSpecs(t.LeftKey)); t.Full && err != nil {
		return cli.NewUsageError(errors.New(
			"a reducer sees no header, so --full needs LEFT's key fields by number, in -1"))
	}
	options, out, err := t.prepareJoin(env, nil, nil)
	if err != nil {
		return err
	}
	// The other input flags describe the input of map.
	inputOptions, err := env.NewInputOptions(r.Files, cli.ReadFlags{Encoding: "utf-8", CR: t.CR}, cli.TableFlags{})
	if err != nil {
		return err
	}
	inputOptions.Intermediate = true
	in, err := input.Open(inputOptions)
	if err != nil {
		return err
	}
	return runJoiner(env, options, func(joiner *join.Joiner) error { return joiner.Reduce(in, out) })
}
