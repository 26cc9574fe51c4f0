// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {IAnchorRegistry} from "../../src/IAnchorRegistry.sol";
import {IProofs} from "../../src/IProofs.sol";
import {Proofs} from "../../src/Proofs.sol";
import {releasedRegistry} from "./Released.sol";
import {WithHub} from "./WithHub.sol";

/// @notice `WithHub`, in the registry that `proofs` reads.
abstract contract WithProofs is WithHub {
    IProofs internal proofs = new Proofs();

    function deployRegistry() internal override returns (IAnchorRegistry) {
        return releasedRegistry();
    }
}
