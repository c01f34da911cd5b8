"""What only the book needs: supervised baselines, slow studies and helpers for its pages."""
