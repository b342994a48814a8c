package main

import (
	"fmt"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/store"
)

type workersReport struct {
	Free int `json:"free"`
	// Waiting workers have no holder, and their time is still reserved.
	Waiting int          `json:"waiting"`
	Held    []heldWorker `json:"held"`
	// Parked workers belong to other sites.
	Parked int `json:"parked,omitempty"`
}

type heldWorker struct {
	Worker int64     `json:"worker"`
	Until  time.Time `json:"until"`
	Holder string    `json:"holder"`
}

func newWorkersCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "workers",
		Short: "List the snowflake workers that are leased",
		Long: "List the leased workers, and count the others. A waiting worker was released or fenced, and its time is\n" +
			"still reserved. With none free, new processes still get leases, whose IDs bear times in the future.",
		Example: "  idalloc workers",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withStore(cmd, func(db *admindb.DB) error {
				workers, now, err := db.Workers(cmd.Context())
				if err != nil {
					return err
				}
				return reportWorkers(workers, now).print(cmd)
			})
		},
	}
}

func reportWorkers(workers []store.Worker, now time.Time) workersReport {
	report := workersReport{Held: []heldWorker{}}
	for _, worker := range workers {
		switch {
		case worker.Parked():
			report.Parked++
		case worker.Free(now):
			report.Free++
		case worker.Token == 0:
			report.Waiting++
		default:
			report.Held = append(report.Held, heldWorker{worker.ID, time.Unix(worker.Until, 0).UTC(), worker.Holder})
		}
	}
	return report
}

func (r workersReport) print(cmd *cobra.Command) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, r)
	}
	if len(r.Held) > 0 {
		out := newTable(cmd.OutOrStdout(), table.Row{"worker", "until", "holder"})
		for _, held := range r.Held {
			out.AppendRow(table.Row{held.Worker, held.Until.Format(time.RFC3339), held.Holder})
		}
		out.Render()
	}
	counts := fmt.Sprintf("%d held, %d waiting, %d free", len(r.Held), r.Waiting, r.Free)
	if r.Parked > 0 {
		counts += fmt.Sprintf(", %d on other sites", r.Parked)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), counts)
	return err
}
